#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/folders.h"
#include "cli/layers.h"
#include "formats/data_set.h"
#include "formats/model_file.h"

namespace npuscope::cli {
namespace {

constexpr std::size_t most_lines = 10;

// Adds the place to `json`, and returns it in words.
std::string locate(const Dataflow& flow, const Location& location, Json& json) {
  json["layer"] = location.layer;
  const std::optional<std::size_t> stream = flow.layers[location.layer].stream;
  if (!stream || !location.offset) {
    return flow.label(location.layer);
  }
  json.update({{"stream", *stream}, {"offset", *location.offset}});
  return fmt::format("{}, stream {}, {}", flow.label(location.layer), *stream, ethosu::command_place(*location.offset));
}

void add_fault(const Comparison& comparison, const Fault& fault, Reply& reply) {
  Json json{{"message", fault.message}};
  reply.line("Fault: {}", fault.message);
  if (fault.location) {
    reply.line("  in {}", locate(fault.is_in_first ? comparison.first : comparison.second, *fault.location, json));
    const Operations sources = fault.is_in_first ? Operations() : comparison.labels[fault.location->layer].operations;
    if (!sources.empty()) {
      json["operator"] = operations_json(sources).back();
      reply.line("  which by its place in the graph belongs to {}", named_title(sources));
    }
  }
  reply.json["fault"] = std::move(json);
}

void add_differences(const Comparison& comparison, Reply& reply) {
  reply.json["differences"] = reply.json["outputs"] = Json::array();
  const bool is_from_source = comparison.first.streams.empty();
  for (std::size_t i = 0; i < comparison.layers.size(); ++i) {
    const LayerDifference& layer = comparison.layers[i];
    Json json{{"operator", operations_json(layer.operations).back()},
              {"operators", operations_json(layer.operations)},
              {"tensor", tensor_json(*layer.tensor)},
              {"unchecked", operations_json(layer.unchecked)}};
    json.update(difference_json(layer.difference));
    const std::string place = layer.location ? locate(comparison.second, *layer.location, json) : "";
    reply.json["differences"].push_back(json);
    if (i == 0) {
      reply.json["first_difference"] = json;
      reply.line("First difference: {}\n  {}", named_title(layer.operations), layer.difference.text());
      reply.text += place.empty() ? "" : fmt::format("  written by {}\n", place);
      if (!layer.unchecked.empty()) {
        reply.line("  The cause may also lie in {}, for which nothing could be checked.", title_of(layer.unchecked));
      }
    } else if (is_from_source && i < most_lines) {
      reply.line("Also, given the inputs that it gets: {}\n  {}", named_title(layer.operations),
                 layer.difference.text());
    }
  }
  if (const std::size_t shown = is_from_source ? most_lines : 1; comparison.layers.size() > shown) {
    reply.line("Later layers that differ: {} more; --json lists them.", comparison.layers.size() - shown);
  }
  for (const auto& [output, difference] : comparison.outputs) {
    reply.json["outputs"].emplace_back(difference_json(difference))["output"] = output;
    reply.line("Output {} {}: {}", output, comparison.first.graph.outputs[output]->label(), difference.text());
  }
}

// Returns the file's timeline, if it is compiled.
std::optional<Timeline> add_cost(const Session& session, const std::string& key, Reply& reply) {
  if (!session.is_compiled_file()) {
    return std::nullopt;
  }
  const Step& step = session.stages().front().step;
  const ProgramSummary summary = at(session.name(), [&] { return summarize(*step.program, session.memory_system()); });
  if (!reply.json.contains("costs")) {
    reply.line("\n{:14} {:>16} {:>9} {:>11} {:>11} {:>13}  {}", "accelerator", "estimated cycles", "ms", "SRAM",
               "flash", "CPU, uncosted", "file");
  }
  reply.json["costs"][key] = {{"file", session.name()},
                              {"accelerator", summary.accelerator},
                              {"cycles", summary.cycles},
                              {"milliseconds", summary.milliseconds},
                              {"sram_bytes", summary.sram_bytes},
                              {"flash_bytes", summary.flash_bytes},
                              {"cpu_operators", summary.cpu_operations.size()}};
  reply.line("{:14} {:16} {:9.3f} {:>11} {:>11} {:13}  {}", summary.accelerator, summary.cycles, summary.milliseconds,
             size_text(summary.sram_bytes), size_text(summary.flash_bytes), summary.cpu_operations.size(),
             printable(session.name()));
  return timeline_of(step, session.memory_system());
}

void add_cost_changes(const std::vector<CostChange>& changes, Reply& reply) {
  reply.json["cost_changes"] = Json::array();
  std::size_t shown = 0;
  for (const CostChange& change : changes) {
    reply.json["cost_changes"].push_back({{"title", change.title},
                                          {"first_layers", change.first_layers},
                                          {"second_layers", change.second_layers},
                                          {"first_cycles", change.first},
                                          {"second_cycles", change.second}});
    if (change.first != change.second && shown++ < most_lines) {
      if (shown == 1) {
        reply.line("\n{:>11} {:>11} {:>11}  {}", "first", "second", "change", "cycles by layer, largest change first");
      }
      reply.line("{:11} {:11} {:+11}  {}", change.first, change.second, change.second - change.first, change.title);
    }
  }
  if (shown > most_lines) {
    reply.line("Layers whose cost changes: {} more; --json lists them.", shown - most_lines);
  }
}

bool names_a_data_set(const Arguments& arguments) {
  return arguments.second_file.empty() || !arguments.labels.empty() || !arguments.classes.empty() ||
         std::ranges::any_of(arguments.inputs, [](const std::string& path) {
           std::error_code error;
           return std::filesystem::is_directory(path, error);
         });
}

}  // namespace

Reply compare(const Arguments& arguments) {
  require_room_for_reproducer(arguments);
  if (names_a_data_set(arguments)) {
    return compare_data_set(arguments);
  }
  if (!looks_like_model(read_file(arguments.second_file))) {
    require(arguments.reproducer.empty(), "a board's output cannot be run again, so it takes no --reproducer");
    return compare_dump(arguments);
  }
  Session first = Session::open(arguments.file, arguments.options);
  if (const Tensors& inputs = first.stages().front().step.module.main().inputs;
      !arguments.sequence && !arguments.inputs.empty() && !inputs.empty() &&
      is_stack(arguments.inputs[0], *inputs[0])) {
    return compare_data_set(arguments);
  }
  Session second = Session::open(arguments.second_file, arguments.options);
  // A source says what is right, and has the names.
  if (first.is_compiled_file() && !second.is_compiled_file()) {
    std::swap(first, second);
  }
  Reply reply{.warnings = first.warnings()};
  reply.warn_of(second.warnings());
  const auto frames = given_or_seeded_frames(arguments, first.stages().front().step.module.main(), reply);
  Comparison comparison = compare_files(compared_file(first), compared_file(second), frames);

  reply.found_fault = !comparison.agrees();
  reply.json = {{"ok", comparison.agrees()},
                {"reference", first.name()},
                {"frame", comparison.frame},
                {"operators", comparison.operations},
                {"operators_found", comparison.operations_found},
                {"not_checked", comparison.not_checked}};
  if (reply.found_fault && frames.size() > 1) {
    reply.line("In frame {}, counting from 0:", comparison.frame);
  }
  add_differences(comparison, reply);
  for (const std::string& operation : comparison.not_checked) {
    reply.line("not checked: {} cannot be simulated on these inputs, so what follows it ran on stand-in values",
               operation);
  }
  if (comparison.fault) {
    add_fault(comparison, *comparison.fault, reply);
  } else {
    if (comparison.outputs.empty()) {
      reply.line("The outputs are equal, bit for bit, on these inputs{}.",
                 first.is_compiled_file() ? "" : ", with the source on TFLite's reference kernels");
    }
    reply.line(
        "The results of {} of {} were found in {}{}.", comparison.operations_found,
        count_of(comparison.operations, first.is_compiled_file() ? "layer" : "operator"), printable(second.name()),
        comparison.operations_found < comparison.operations ? "; the rest are fused, folded or never whole" : "");
  }

  const std::optional<Timeline> ours = add_cost(first, "first", reply);
  const std::optional<Timeline> theirs = add_cost(second, "second", reply);
  if (ours && theirs) {
    add_cost_changes(cost_changes(*ours, comparison.first, *theirs, comparison.second, comparison.labels), reply);
  }
  const Layers layers{std::move(comparison.second), std::move(comparison.labels)};
  reply.json["layers"] = Json::array();
  for (std::size_t layer = 0; layer < layers.labels.size(); ++layer) {
    reply.json["layers"].push_back(layers.details(layer));
  }
  add_reproducer(arguments, reply, [&] { return reproducer::of_difference(first, second, frames); });
  return reply;
}

}  // namespace npuscope::cli
