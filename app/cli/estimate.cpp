#include "base/error.h"
#include "base/text.h"
#include "cli/layers.h"

namespace npuscope::cli {
namespace {

double milliseconds(std::int64_t cycles, const Timeline& timeline) {
  return 1e3 * static_cast<double>(cycles) / timeline.core_clock;
}

void add_layers(const std::vector<LayerCost>& layers, const Timeline& timeline, Reply& reply) {
  reply.json["layers"] = Json::array();
  if (!layers.empty()) {
    reply.line("\n{:>11} {:>9} {:>6}  {:12} {:>7}  {}", "cycles", "ms", "share", "limited by", "kernels",
               "layer, dearest first");
  }
  for (const LayerCost& layer : layers) {
    Json json{{"title", layer.title},
              {"cycles", layer.cycles},
              {"milliseconds", milliseconds(layer.cycles, timeline)},
              {"limit", name_of(layer.limit)},
              {"cycles_by_limit", Json::object()},
              {"kernels", layer.commands},
              {"sources", operations_json(layer.sources)},
              {"recovered_layers", layer.layers}};
    for (const auto& [limit, cycles] : layer.cycles_by_limit) {
      json["cycles_by_limit"][std::string(name_of(limit))] = cycles;
    }
    reply.json["layers"].push_back(std::move(json));
    reply.line("{:11} {:9.3f} {:5.1f}%  {:12} {:7}  {}", layer.cycles, milliseconds(layer.cycles, timeline),
               100 * static_cast<double>(layer.cycles) / std::max(1.0, static_cast<double>(timeline.cycles)),
               name_of(layer.limit), layer.commands, layer.source ? named_title(layer.sources) : layer.title);
  }
}

void add_operations(const Timeline& timeline, const Dataflow& flow, Reply& reply) {
  reply.json["operations"] = Json::array();
  if (!flow.streams.empty()) {
    reply.line("\n{:>6} {:>8} {:>6} {:>11} {:>9} {:>9}  {:12} {}", "stream", "offset", "layer", "cycles", "ms",
               "waited", "limited by", "operation, in running order");
  }
  for (const TimelineEntry& entry : timeline.entries) {
    if (entry.lane == TimelineEntry::Lane::cpu) {
      continue;
    }
    const std::size_t layer = flow.job_layers[entry.stream][entry.index];
    reply.json["operations"].push_back({{"stream", entry.stream},
                                        {"offset", entry.offset},
                                        {"summary", entry.title},
                                        {"layer", layer},
                                        {"start", entry.start},
                                        {"end", entry.end},
                                        {"cycles", entry.charged},
                                        {"milliseconds", milliseconds(entry.charged, timeline)},
                                        {"waiting_cycles", entry.waited},
                                        {"limit", name_of(entry.limit)}});
    if (entry.lane == TimelineEntry::Lane::npu || entry.charged > 0) {
      reply.line("{:6} {:#8x} {:6} {:11} {:9.3f} {:9}  {:12} {}", entry.stream, entry.offset, layer, entry.charged,
                 milliseconds(entry.charged, timeline), entry.waited, name_of(entry.limit), entry.title);
    }
  }
}

}  // namespace

Reply estimate(const Arguments& arguments) {
  Session session = Session::open(arguments.file, arguments.options);
  require_fitting_source(session, arguments);
  const Step& step = session.run_all().step;
  require(step.program != nullptr, "--target tosa makes no command stream, so there is nothing to estimate");
  const ethosu::MemorySystem& memory = session.memory_system();
  Reply reply{.warnings = session.warnings()};
  ProgramSummary summary = at(session.name(), [&] { return summarize(*step.program, memory); });
  summary.accelerator = session.accelerator().name;
  const Timeline timeline = at(session.name(), [&] { return timeline_of(step, memory); });
  const Layers layers = session.is_compiled_file() ? layers_of(session, arguments, reply)
                                                   : Layers{recover_dataflow(step.program->module)};

  add_operations(timeline, layers.flow, reply);
  add_layers(session.is_compiled_file() ? layer_costs(timeline, layers.flow, layers.labels)
                                        : layer_costs(timeline, session.stages().front().step.module.main()),
             timeline, reply);
  reply.line("");
  reply.json["not_costed"] = Json::array();
  for (const OperationRef& operation : summary.cpu_operations) {
    reply.json["not_costed"].push_back(operation_json(*operation));
    reply.line("On the CPU, and not costed: {}", operation->label());
  }
  add_summary(summary, memory, reply);
  const auto on_npu =
      std::ranges::count_if(layers.flow.layers, [](const Layer& layer) { return layer.stream && !layer.jobs.empty(); });
  reply.json.update({{"npu_operators", on_npu},
                     {"cpu_operators", summary.cpu_operations.size()},
                     {"kernels", summary.kernels},
                     {"estimated", true}});
  reply.line("Every time is an estimate that was never checked on hardware, and no CPU operator is costed.");
  reply.text.erase(0, reply.text.find_first_not_of('\n'));
  return reply;
}

}  // namespace npuscope::cli
