#include "analysis/accuracy.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/progress_bar.h"

namespace npuscope::cli {
namespace {

constexpr std::size_t most_layers = 10;

std::vector<Contender> open_models(const Arguments& arguments, Reply& reply) {
  std::vector<Contender> models;
  for (const std::string& path : {arguments.file, arguments.second_file}) {
    if (path.empty()) {
      continue;
    }
    Session session = Session::open(path, arguments.options);
    models.push_back(Contender::of(session.name(), session.stages().front().step));
    if (arguments.second_file.empty() && models.front().kind == ModelKind::quantised) {
      session.run_all();
      models.push_back(Contender::of(session.name(), session.stages()));
    }
    reply.warn_of(session.warnings());
  }
  return models;
}

Json sample_json(const Accuracy& result, std::size_t sample) {
  return {{"index", sample}, {"name", result.samples->name(sample)}};
}

Json share_json(const Accuracy& result, std::int64_t count) {
  return result.samples_run == 0 ? Json() : Json(static_cast<double>(count) / static_cast<double>(result.samples_run));
}

Json error_json(const Accuracy& result, const ErrorTotals& error, double step) {
  Json json{{"relative", error.relative()}, {"rms", error.all.rms()}, {"largest", error.all.largest}};
  if (step > 0) {
    json.update({{"rms_steps", error.all.rms() / step}, {"largest_steps", error.all.largest / step}});
  }
  json.update({{"not_finite", error.all.not_finite}, {"worst_sample", sample_json(result, error.worst_sample)}});
  return json;
}

void add_models(const Accuracy& result, Reply& reply) {
  const bool has_labels = !result.correct.empty();
  reply.line("\n{:17}{}{}", "model", has_labels ? fmt::format("{:26}", "top-1 accuracy") : "", "from");
  for (std::size_t i = 0; i < result.models.size(); ++i) {
    const Contender& model = result.models[i];
    Json json{{"kind", name_of(model.kind)}, {"file", model.name}};
    if (has_labels) {
      json.update({{"correct", result.correct[i]}, {"accuracy", share_json(result, result.correct[i])}});
    }
    reply.json["models"].push_back(json);
    reply.line("{:17}{}{}", result.title(i),
               has_labels ? fmt::format("{:25} ", result.share_text(result.correct[i])) : "", model.origin());
  }
  if (!result.float_remark().empty()) {
    reply.line("{}", result.float_remark());
  }
}

void add_pair(const Accuracy& result, const ModelPair& pair, Reply& reply) {
  Json json{{"first", pair.first}, {"second", pair.second}, {"must_match", pair.must_match}};
  reply.line("\n{} against {}", result.title(pair.second), result.title(pair.first));
  if (pair.must_match) {
    json["different_samples"] = pair.different;
    reply.line("  samples that differ: {} of {}", pair.different, result.samples_run);
  }
  if (result.classes > 0) {
    const std::optional<std::size_t>& other = pair.first_other_class;
    json.update({{"same_class", pair.same_class},
                 {"agreement", share_json(result, pair.same_class)},
                 {"first_other_class", other ? sample_json(result, *other) : Json()}});
    reply.line("  top-1 agreement: {}{}", result.share_text(pair.same_class),
               other ? "; the first with another class is " + result.samples->name(*other) : "");
  }
  json["outputs"] = Json::array();
  for (std::size_t i = 0; i < pair.outputs.size(); ++i) {
    const ErrorTotals& error = pair.outputs[i];
    json["outputs"].push_back(error_json(result, error, step_of(result.models[pair.second].graph().outputs[i]->type)));
    if (error.all.largest > 0 || !pair.must_match) {
      reply.line("  output {} {}: error {:.2f}%, RMS {:.3g}, largest {:.3g}; worst on {}", i,
                 result.outputs[i]->label(), 100 * error.relative(), error.all.rms(), error.all.largest,
                 result.samples->name(error.worst_sample));
    }
  }
  reply.json["pairs"].push_back(json);
}

void add_layers(const Accuracy& result, Reply& reply) {
  for (std::size_t i = 0; i < result.layers.size(); ++i) {
    const LayerError& layer = result.layers[i];
    const double step = step_of(layer.tensor->type);
    Json json{{"operator", operation_json(*layer.operation)}, {"tensor", tensor_json(*layer.tensor)}};
    if (layer.float_tensor) {
      json["float_tensor"] = tensor_json(*layer.float_tensor);
    }
    json.update(error_json(result, layer.error, step));
    reply.json["layer_errors"].push_back(json);
    if (i == 0) {
      reply.line("\nLayers against {}, worst first. The error is RMS, as a share of the float values' RMS.",
                 result.title(0));
      reply.line("{:>8} {:>10} {:>10}  {}", "error", "RMS steps", "most steps", "layer, and its worst sample");
    }
    if (i < most_layers) {
      const auto in_steps = [&](double error) { return step > 0 ? fmt::format("{:.2f}", error / step) : "-"; };
      reply.line("{:7.2f}% {:>10} {:>10}  {}, {}", 100 * layer.error.relative(), in_steps(layer.error.all.rms()),
                 in_steps(layer.error.all.largest), layer.title(), result.samples->name(layer.error.worst_sample));
    }
  }
  if (result.layers.size() > most_layers) {
    reply.line("Layers with less error: {} more; --json lists them.", result.layers.size() - most_layers);
  }
}

}  // namespace

Reply compare_data_set(const Arguments& arguments) {
  require(arguments.reproducer.empty(),
          "--reproducer needs two files and one sample. Run without it, then give the first sample that differs as "
          "--input");
  if (arguments.inputs.empty()) {
    throw InputError(fmt::format("{}: there are no samples to run it on{}", arguments.file,
                                 arguments.second_file.empty() ? ", and no second file" : ""),
                     "Give a folder of samples with --input, or name two files before any flag.");
  }
  Reply reply;
  const DataSetFiles files{{arguments.inputs.begin(), arguments.inputs.end()},
                           arguments.labels,
                           arguments.classes,
                           arguments.pixel_range,
                           arguments.sequence};
  ProgressBar bar;
  const Accuracy result = measure_accuracy(open_models(arguments, reply), files, bar.progress());
  reply.warnings.insert(reply.warnings.end(), result.notes.begin(), result.notes.end());
  reply.found_fault = result.departure.has_value();
  reply.json = {{"ok", !reply.found_fault},
                {"samples", result.samples_run},
                {"classes", result.classes > 0 ? Json(result.classes) : Json()},
                {"models", Json::array()},
                {"pairs", Json::array()},
                {"layer_errors", Json::array()}};
  reply.line("{}", result.headline());
  add_models(result, reply);
  for (const ModelPair& pair : result.pairs) {
    add_pair(result, pair, reply);
  }
  add_layers(result, reply);
  if (const std::optional<Departure>& departure = result.departure) {
    Json& json = reply.json["first_difference"];
    json = {{"sample", sample_json(result, departure->sample)}, {"message", departure->message}};
    if (departure->operation) {
      json["operator"] = operation_json(*departure->operation);
    }
  }
  if (!result.verdict().empty()) {
    reply.line("\n{}", result.verdict());
  }
  return reply;
}

}  // namespace npuscope::cli
