#include "session/reporting.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"

namespace npuscope {
namespace {

// As --ignore-ops spells them.
std::set<std::string> operators_at_peak(const Report& report) {
  const MemoryRegion* sram = report.sram();
  const std::vector<TimelineEntry>& entries = report.subject.map->timeline.entries;
  if (sram == nullptr || entries.empty() || !entries[sram->peak].job || !entries[sram->peak].operation) {
    return {};
  }
  std::set<std::string> names;
  for (const OperationRef& source : report.subject.stages.front().step.module.main().operations) {
    if (std::ranges::count(entries[sram->peak].operation->origins, source->id) > 0) {
      std::string name = source->op.title();
      name.erase(0, name.find('.') + 1);
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
      names.insert(std::move(name));
    }
  }
  return names;
}

}  // namespace

Report report_of(const Session& session, std::shared_ptr<const ProgramMap> map, const std::vector<LayerLabel>& labels,
                 const Progress& progress) {
  const std::span<const Stage> stages = session.stages();
  std::vector<ProgramFault> faults = session.check(progress);
  if (!map) {
    map = at(session.name(), [&] {
      return std::make_shared<const ProgramMap>(
          map_program(stages, timeline_of(stages.back().step, session.memory_system()), labels, progress));
    });
  }
  return report_on({std::filesystem::path(session.name()).filename().string(),
                    {stages.begin(), stages.end()},
                    session.options(),
                    std::string(session.accelerator().name),
                    session.memory_system(),
                    session.warnings(),
                    std::move(faults),
                    labels,
                    std::move(map)});
}

std::vector<Alternative> try_for_less_sram(const Session& session, const Report& report, const Progress& progress) {
  std::vector<Alternative> ways;
  if (session.is_compiled_file()) {
    return ways;
  }
  // Each flag that helps is kept for the trials after it.
  Options best = session.options();
  std::string best_flags;
  std::int64_t least = report.summary.sram_bytes;
  const auto attempt = [&](const std::string& flag, const auto& change) {
    Options options = best;
    change(options);
    if (options == best) {
      return;
    }
    ProgramSummary summary;
    try {
      Session other = session.with(options);
      summary = summarize(*other.run_all(progress).step.program, other.memory_system());
    } catch (const InputError&) {
      // What does not compile is no way down.
      return;
    }
    if (summary.sram_bytes < least) {
      least = summary.sram_bytes;
      best = options;
      ways.push_back({best_flags + flag, std::move(summary)});
      best_flags += flag + " ";
    }
  };
  attempt("--optimise Size", [](Options& options) { options.optimise = Options::Goal::size; });
  const Graph& graph = session.stages().front().step.module.main();
  if (std::ranges::count(graph.inputs, DataType::f32, &Tensor::element) +
          std::ranges::count(graph.outputs, DataType::f32, &Tensor::element) >
      0) {
    attempt("--strip-float-io", [](Options& options) { options.strip_float_io = true; });
  }
  for (const std::string& name : operators_at_peak(report)) {
    attempt("--ignore-ops " + name, [&](Options& options) { options.ignore_ops.push_back(name); });
  }
  return ways;
}

}  // namespace npuscope
