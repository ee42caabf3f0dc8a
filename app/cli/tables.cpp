#include "analysis/layer_constants.h"
#include "analysis/table_error.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/layers.h"

namespace npuscope::cli {
namespace {

Json error_json(const TableError& table) {
  return {{"operator", operation_json(*table.operation)},
          {"function", table.function},
          {"type", name_of(table.operation->output()->element())},
          {"inputs", table.input.size()},
          {"levels", table.levels},
          {"output_step", table.output_step},
          {"largest_error", table.largest},
          {"mean_error", table.mean}};
}

// A table stands for an operator only if nothing else that the layer does could be folded into it.
std::optional<TableError> error_of(const Layers& layers, std::size_t index, const std::vector<std::int64_t>& entries) {
  const LayerLabel& label = layers.labels[index];
  const Operation& own = *layers.flow.graph.operations[index];
  const Operations& sources = label.operations;
  const bool is_alone =
      role_of(own) == Role::table ? sources.size() == 1 : sources.size() == 2 && role_of(*sources[0]) == role_of(own);
  if (!label.writes_result || !is_alone || sources.back()->outputs.empty() ||
      sources.back()->output()->element() != own.output()->element()) {
    return std::nullopt;
  }
  return table_error(sources.back(), entries);
}

void add_loaded_tables(const Layers& layers, Reply& reply) {
  const Dataflow& flow = layers.flow;
  for (std::size_t index = 0; index < flow.layers.size(); ++index) {
    const Layer& layer = flow.layers[index];
    if (!layer.stream || !layer.table) {
      continue;
    }
    // Where this layer loads it, unless an earlier one has.
    const ethosu::Stream& stream = flow.streams[*layer.stream].stream;
    const auto load = std::ranges::find_if(layer.jobs, [&](std::size_t job) {
      const auto* dma = std::get_if<ethosu::Dma>(&stream.jobs[job]);
      return dma != nullptr && !dma->target_region;
    });
    const std::int64_t offset = stream.offsets[load == layer.jobs.end() ? layer.pieces.front().job : *load];
    const std::vector<std::int64_t> entries = at(flow.label(index), [&] { return table_of(flow, layer); });
    Json json{{"offset", offset},        {"address", layer.table->address}, {"bytes", layer.table->length},
              {"stream", *layer.stream}, {"layer", layers.json(index)},     {"values", entries}};
    reply.line("stream {}, offset {:#x}: a table of {} bytes for {}", *layer.stream, offset, layer.table->length,
               layers.text(index));
    if (const std::optional<TableError> error = error_of(layers, index, entries)) {
      json.update(error_json(*error));
      reply.line(
          "  {}: {} levels; against float it is off by {:.3f} steps at most ({:.3g} in real terms), {:.3f} on average",
          error->function, error->levels, error->largest, error->largest * error->output_step, error->mean);
    }
    reply.json["tables"].push_back(std::move(json));
  }
}

void add_errors(const Graph& graph, Reply& reply) {
  for (const TableError& table : table_errors(graph)) {
    const Tensor& output = *table.operation->output();
    reply.json["tables"].push_back(error_json(table));
    if (reply.text.empty()) {
      reply.line("{:12} {:4} {:>7} {:>14} {:>11} {:>13}  {}", "function", "type", "levels", "largest, steps",
                 "mean, steps", "largest, real", "where");
    }
    reply.line("{:12} {:4} {:7} {:14.3f} {:11.3f} {:13.3g}  {}", printable(table.function), name_of(output.element()),
               table.levels, table.largest, table.mean, table.largest * table.output_step, table.operation->label());
  }
}

}  // namespace

Reply tables(const Arguments& arguments) {
  Session session = Session::open(arguments.file, arguments.options);
  const Stage& stage = session.is_compiled_file() ? session.run_all() : session.run_through("pad-to-copies");
  Reply reply{.json = {{"tables", Json::array()}}, .warnings = session.warnings()};
  if (session.is_compiled_file()) {
    const Layers layers = layers_of(session, arguments, reply);
    at(session.name(), [&] { add_loaded_tables(layers, reply); });
    if (arguments.source.empty() && !reply.text.empty()) {
      reply.warnings.emplace_back(
          "a compiled file does not say what its tables stand for; give --source to see their error");
    }
  } else {
    require(arguments.source.empty(), "{}: it is not compiled, so it takes no --source", session.name());
    add_errors(stage.step.module.main(), reply);
  }
  if (reply.text.empty()) {
    reply.line("The model needs no lookup table.");
  }
  return reply;
}

}  // namespace npuscope::cli
