#include "cli/layers.h"

#include "analysis/check_program.h"
#include "analysis/layer_constants.h"
#include "analysis/verify.h"
#include "base/error.h"
#include "base/text.h"

namespace npuscope::cli {
namespace {

// A damaged stream still has layers and a cost, which must not pass for those of a sound one.
void warn_of_faults(const Session& compiled, const Arguments& arguments, Reply& reply) {
  const Board board{nullptr,
                    arguments.options.memory_mode.empty() ? std::nullopt : std::optional(compiled.memory_system())};
  try {
    for (const ProgramFault& found : check_program(*compiled.stages().front().step.program, board, {})) {
      if (found.fault.is_certain && (found.stream || found.fault.rule == "target")) {
        reply.warnings.push_back(fmt::format("the file has a fault, and `check` lists any others: {}", found.text));
        return;
      }
    }
  } catch (const Unsupported& error) {
    reply.warnings.push_back(fmt::format("the file cannot be checked, and its layers may be wrong: {}", error.cause()));
  }
}

}  // namespace

std::string Layers::text(std::size_t layer) const {
  const Operations& sources = labels[layer].operations;
  return flow.label(layer) + (sources.empty() ? "" : ", from " + named_title(sources));
}

Json Layers::json(std::size_t layer) const {
  Json json{{"index", layer}, {"operation", flow.graph.operations[layer]->op.title()}};
  if (!labels[layer].operations.empty()) {
    json["source"] = operations_json(labels[layer].operations).back();
    json["sources"] = operations_json(labels[layer].operations);
  }
  return json;
}

Json Layers::details(std::size_t layer) const {
  const Layer& own = flow.layers[layer];
  const Operation& operation = *flow.graph.operations[layer];
  Json result = json(layer);
  result.update({{"runs_on", own.stream ? "npu" : "cpu"}, {"inputs", Json::array()}, {"outputs", Json::array()}});
  for (const TensorRef& input : operation.inputs) {
    if (input && !input->constant) {
      result["inputs"].push_back(input->id);
    }
  }
  for (const TensorRef& output : operation.outputs) {
    result["outputs"].push_back(tensor_json(*output));
  }
  if (own.stream) {
    result.update({{"stream", *own.stream},
                   {"kernels", own.pieces.size()},
                   {"weight_bytes", encoded_bytes(own)},
                   {"table_bytes", own.table ? own.table->length : 0},
                   {"offsets", Json::array()}});
    for (const std::size_t job : own.jobs) {
      result["offsets"].push_back(flow.streams[*own.stream].stream.offsets[job]);
    }
  }
  return result;
}

Layers layers_of(const Session& compiled, const Arguments& arguments, Reply& reply) {
  at(compiled.name(), [&] { warn_of_faults(compiled, arguments, reply); });
  if (arguments.source.empty()) {
    Layers layers{at(compiled.name(), [&] { return recover_dataflow(compiled.stages().front().step.module); })};
    layers.labels.resize(layers.flow.layers.size());
    return layers;
  }
  const Session source = open_source(arguments);
  const auto frames = seeded_frames(source.stages().front().step.module.main(), arguments.seed);
  Comparison comparison = compare_files(compared_file(source), compared_file(compiled), frames);
  if (comparison.fault) {
    reply.warnings.emplace_back("the file faults, so its layers are matched to the source's only by kind and shape");
  } else if (!comparison.agrees()) {
    reply.warnings.emplace_back("the file differs from this source, so labels may be wrong; `compare` says where");
  }
  return {std::move(comparison.second), std::move(comparison.labels)};
}

Session open_source(const Arguments& arguments) {
  Session source = Session::open(arguments.source, arguments.options);
  require(!source.is_compiled_file(), "{}: it is compiled, and --source takes a model before compilation",
          source.name());
  return source;
}

ComparedFile compared_file(const Session& session) { return {session.name(), session.stages().front().step}; }

std::string named_title(const Operations& operations) {
  const bool is_named =
      !operations.empty() && !operations.back()->outputs.empty() && !operations.back()->output()->name.empty();
  return title_of(operations) + (is_named ? " " + operations.back()->output()->label() : "");
}

Json operations_json(const Operations& operations) {
  Json list = Json::array();
  for (const OperationRef& operation : operations) {
    Json json = operation_json(*operation);
    json["index"] = operation->id;
    list.push_back(std::move(json));
  }
  return list;
}

}  // namespace npuscope::cli
