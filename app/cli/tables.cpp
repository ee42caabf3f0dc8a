#include "analysis/flattened_inputs.h"
#include "analysis/layer_constants.h"
#include "analysis/model_tables.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/layers.h"

namespace npuscope::cli {
namespace {

Json table_json(const ModelTable& table, const Operation& operation) {
  Json json{{"name", table.layer},
            {"type", name_of(table.curve.output_type)},
            {"built_in", table.curve.is_built_in},
            {"uses", table.uses.size()},
            {"inputs", table.curve.outputs.size()},
            {"levels", table.levels},
            {"widest_gap", table.widest_gap}};
  if (const std::optional<TableError>& error = table.error) {
    json.update({{"operator", operation_json(operation)},
                 {"function", error->function},
                 {"output_step", error->output_step},
                 {"largest_error", error->largest},
                 {"mean_error", error->mean},
                 {"step", table.step},
                 {"error_with_rounding", table.error_with_rounding},
                 {"loss", table.loss()}});
  }
  if (const std::optional<InnerTable>& inner = table.inner) {
    json["inner"] = {{"function", inner->function}, {"levels", inner->levels}, {"widest_gap", inner->widest_gap}};
  }
  return json;
}

// Of a compiled file.
Json describe(const ModelTable& table, Reply& reply) {
  if (const std::optional<TableError>& error = table.error) {
    reply.line(
        "  {}: {} levels; against float it is off by {:.3f} steps at most ({:.3g} in real terms), {:.3f} on average",
        error->function, table.levels, table.table_error / table.step, table.table_error,
        error->mean * error->output_step / table.step);
  }
  return table_json(table, table.source ? *table.source : *table.uses.front());
}

void add_loaded_tables(const Layers& layers, Reply& reply) {
  const Dataflow& flow = layers.flow;
  for (std::size_t index = 0; index < flow.layers.size(); ++index) {
    const Layer& layer = flow.layers[index];
    const std::optional<ModelTable> table = table_of_layer(flow, layers.labels, index);
    if (!table || !layer.stream) {
      continue;
    }
    if (!layer.table) {
      reply.line("stream {}: a built-in function for {}", *layer.stream, layers.text(index));
      Json json = describe(*table, reply);
      json["layer"] = layers.json(index);
      reply.json["built_in_functions"].push_back(std::move(json));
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
    json.update(describe(*table, reply));
    reply.json["tables"].push_back(std::move(json));
  }
}

void add_errors(std::span<const Stage> stages, Reply& reply) {
  const std::vector<ModelTable> tables = model_tables(stages);
  for (const ModelTable& table : tables) {
    if (!table.error) {
      continue;
    }
    reply.json["tables"].push_back(table_json(table, *table.uses.front()));
    if (reply.text.empty()) {
      reply.line("{:12} {:4} {:>7} {:>10} {:>14} {:>11} {:>13} {:>7}  {}", "function", "type", "levels", "gap, steps",
                 "largest, steps", "mean, steps", "largest, real", "loss", "where");
    }
    reply.line("{:12} {:4} {:7} {:10.0f} {:14.3f} {:11.3f} {:13.3g} {:6.2f}%  {}", printable(table.error->function),
               name_of(table.curve.output_type), table.levels, table.widest_gap, table.table_error / table.step,
               table.error->mean * table.error->output_step / table.step, table.table_error, 100 * table.loss(),
               table.layer + (table.inner ? "; " + table.inner->text() : ""));
  }
  if (!reply.text.empty()) {
    reply.line("Loss is the largest error once the input's rounding counts too, as a share of the function's range.");
  }
  if (const std::string coarsest = coarsest_inner_text(tables); !coarsest.empty()) {
    reply.line("{}", coarsest);
  }
  for (const ModelTable& table : tables) {
    if (!table.error) {
      reply.json["tables"].push_back(table_json(table, *table.uses.front()));
      reply.line(
          "{}: a table of {} with {} levels, at most {:.3g} steps apart; the model does not say what it stands for",
          table.layer, name_of(table.curve.output_type), table.levels, table.widest_gap);
    }
  }
  for (FlattenedInput& flattened : flattened_inputs(stages.front().step.module.main())) {
    reply.warnings.push_back(std::move(flattened.warning));
  }
}

// Such a model cannot be lowered, but its own tables can still be listed.
bool has_unplaceable_tosa(Session session) {
  return std::ranges::any_of(
      session.run_through("place").step.module.main().operations,
      [](const OperationRef& operation) { return operation->stays_on_cpu && operation->op.family() == "tosa"; });
}

}  // namespace

Reply tables(const Arguments& arguments) {
  Session session = Session::open(arguments.file, arguments.options);
  if (arguments.options.target == Options::Target::tosa) {
    session.run_all();
  } else {
    session.run_through(session.is_compiled_file() || has_unplaceable_tosa(session) ? import_stage : "pad-to-copies");
  }
  Reply reply{.json = {{"tables", Json::array()}}, .warnings = session.warnings()};
  if (session.is_compiled_file()) {
    const Layers layers = layers_of(session, arguments, reply);
    at(session.name(), [&] { add_loaded_tables(layers, reply); });
    if (arguments.source.empty() && !reply.json["tables"].empty()) {
      reply.warnings.emplace_back(
          "a compiled file does not say what its tables stand for; give --source to see their error");
    }
  } else {
    require_fitting_source(session, arguments);
    add_errors(session.stages(), reply);
  }
  if (reply.text.empty()) {
    reply.line("The model needs no lookup table.");
  }
  return reply;
}

}  // namespace npuscope::cli
