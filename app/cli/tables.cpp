#include "analysis/streams.h"
#include "analysis/table_error.h"
#include "base/text.h"
#include "cli/commands.h"

namespace npuscope::cli {
namespace {

void add_loaded_tables(const Module& module, Reply& reply) {
  for (const EmbeddedStream& embedded : streams_of(module)) {
    for (std::size_t job = 0; job < embedded.stream.jobs.size(); ++job) {
      if (const auto* dma = std::get_if<ethosu::Dma>(&embedded.stream.jobs[job]); dma && !dma->target_region) {
        const std::int64_t offset = embedded.stream.offsets[job];
        reply.json["tables"].push_back({{"offset", offset}, {"address", dma->source}, {"bytes", dma->length}});
        reply.line("{}, offset {:#x}: a table of {} bytes", embedded.operation->label(), offset, dma->length);
      }
    }
  }
  reply.warnings.emplace_back(
      "a compiled file does not say what its tables stand for; give its source to see their error");
}

void add_errors(const Graph& graph, Reply& reply) {
  for (const TableError& table : table_errors(graph)) {
    const Tensor& output = *table.operation->output();
    reply.json["tables"].push_back({{"operator", operation_json(*table.operation)},
                                    {"function", table.function},
                                    {"type", name_of(output.element())},
                                    {"inputs", table.input.size()},
                                    {"levels", table.levels},
                                    {"output_step", table.output_step},
                                    {"largest_error", table.largest},
                                    {"mean_error", table.mean}});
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
    add_loaded_tables(stage.step.module, reply);
  } else {
    add_errors(stage.step.module.main(), reply);
  }
  if (reply.text.empty()) {
    reply.line("The model needs no lookup table.");
  }
  return reply;
}

}  // namespace npuscope::cli
