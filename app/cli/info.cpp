#include <fmt/ranges.h>

#include "analysis/layer_constants.h"
#include "analysis/resolver.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/layers.h"
#include "operators/tfl/opaque.h"

namespace npuscope::cli {
namespace {

void add_tensors(const Tensors& tensors, const std::string& key, std::string_view heading, Reply& reply) {
  reply.json[key] = Json::array();
  for (const TensorRef& tensor : tensors) {
    const Quantization& quantization = tensor->type.quantization;
    reply.json[key].push_back(tensor_json(*tensor));
    reply.line("{:7} {} {}{}", heading, tensor->label(), type_text(tensor->type),
               quantization.empty()
                   ? ""
                   : fmt::format(", scale {}, zero point {}", quantization.scales.front(), quantization.zero()));
  }
}

std::string_view place_of(const Operation& source, const Session& session, const std::map<int, OperationRef>& placed) {
  if (session.is_compiled_file()) {
    return tfl::is_ethosu(source) ? "npu" : "cpu";
  }
  const auto found = placed.find(source.id);
  if (found == placed.end()) {
    return "folded";
  }
  return found->second->stays_on_cpu ? "cpu" : "npu";
}

void add_operators(const Session& session, Reply& reply) {
  std::map<int, OperationRef> placed;
  for (const OperationRef& operation : session.stages().back().step.module.main().operations) {
    for (const int origin : operation->origins) {
      placed[origin] = operation;
    }
  }
  reply.json["operators"] = Json::array();
  reply.line("");
  for (const OperationRef& operation : session.stages().front().step.module.main().operations) {
    const std::string_view place = place_of(*operation, session, placed);
    reply.json["operators"].emplace_back(operation_json(*operation))["runs_on"] = place;
    const TensorRef output = operation->outputs.empty() ? nullptr : operation->output();
    reply.line("{:5}  {:6}  {:28} {:22} {}", operation->id, place, printable(operation->op.title()),
               output ? type_text(output->type) : "", output ? abbreviated(output->name, 48) : "");
  }
  reply.line("");
}

void add_layers(const Layers& layers, Reply& reply) {
  reply.json["layers"] = Json::array();
  reply.line("{:>5}  {:3}  {:28} {:22} {:>7} {:>10}  {}", "layer", "on", "recovered from addresses", "result",
             "kernels", "weights", "reads");
  std::map<int, int> writers;
  for (const OperationRef& operation : layers.flow.graph.operations) {
    const Layer& layer = layers.flow.layers[operation->id];
    std::vector<std::string> reads;
    for (const TensorRef& input : operation->inputs) {
      if (input && !input->constant) {
        reads.push_back(writers.contains(input->id) ? std::to_string(writers[input->id]) : input->label());
      }
    }
    for (const TensorRef& output : operation->outputs) {
      writers[output->id] = operation->id;
    }
    const Operations& sources = layers.labels[operation->id].operations;
    reply.json["layers"].push_back(layers.details(operation->id));
    reply.line("{:5}  {:3}  {:28} {:22} {:>7} {:>10}  {}", operation->id, layer.stream ? "npu" : "cpu",
               printable(operation->op.title()), operation->outputs.empty() ? "" : type_text(operation->output()->type),
               layer.stream ? std::to_string(layer.pieces.size()) : "",
               encoded_bytes(layer) > 0 ? size_text(encoded_bytes(layer)) : "",
               sources.empty()
                   ? fmt::format("{}", fmt::join(reads, ", "))
                   : fmt::format("{:10}  {}", fmt::format("{}", fmt::join(reads, ", ")), named_title(sources)));
  }
  reply.line("");
}

}  // namespace

Reply info(const Arguments& arguments) {
  // What it tells of is the NPU, whichever pipeline a script's flags name.
  Options options = arguments.options;
  options.target = Options::Target::ethos_u;
  Session session = Session::open(arguments.file, options);
  const Stage& stage = session.is_compiled_file() ? session.run_all() : session.run_through("place");
  Reply reply{.json = {{"compiled", session.is_compiled_file()}}, .warnings = session.warnings()};
  add_tensors(stage.step.module.main().inputs, "inputs", "Input", reply);
  add_tensors(stage.step.module.main().outputs, "outputs", "Output", reply);
  add_operators(session, reply);
  if (!session.is_compiled_file()) {
    require_fitting_source(session, arguments);
    add_placement(session, reply);
    return reply;
  }
  add_layers(layers_of(session, arguments, reply), reply);
  const ProgramSummary summary =
      at(session.name(), [&] { return summarize(*stage.step.program, session.memory_system()); });
  add_summary(summary, session.memory_system(), reply);
  reply.json.update({{"npu_segments", summary.streams}, {"cpu_operators", summary.cpu_operations.size()}});
  reply.line("{} with {}, and {} on the CPU", count_of(summary.streams, "command stream"),
             count_of(summary.kernels, "kernel"), count_of(std::ssize(summary.cpu_operations), "operator"));
  const std::vector<std::string> calls = resolver_calls(stage.step.module);
  reply.json["resolver"] = calls;
  reply.line("The op resolver needs {}", fmt::join(calls, ", "));
  return reply;
}

}  // namespace npuscope::cli
