#include "analysis/timeline.h"

#include <iterator>

#include "analysis/streams.h"
#include "ethosu/disassemble.h"
#include "operators/tfl/opaque.h"

namespace npuscope {
namespace {

TimelineEntry::Lane lane_of(const ethosu::Job& job) {
  if (std::holds_alternative<ethosu::Kernel>(job)) {
    return TimelineEntry::Lane::npu;
  }
  return std::holds_alternative<ethosu::Dma>(job) ? TimelineEntry::Lane::dma : TimelineEntry::Lane::wait;
}

}  // namespace

Timeline timeline_of(const Step& step, const ethosu::MemorySystem& memory) {
  const Program& program = *step.program;
  const std::vector<EmbeddedStream> streams = streams_of(program.module);
  // The file's CPU operators are the step's, in the same order.
  Operations cpu_operations;
  std::ranges::copy_if(step.module.main().operations, std::back_inserter(cpu_operations),
                       [&](const OperationRef& operation) {
                         return step.plan ? operation->stays_on_cpu.has_value() : !tfl::is_ethosu(*operation);
                       });

  Timeline timeline{.core_clock = memory.core_clock};
  std::size_t index = 0;
  auto next_on_cpu = cpu_operations.begin();
  for (const OperationRef& operation : program.module.main().operations) {
    const std::int64_t now = timeline.cycles;
    if (!tfl::is_ethosu(*operation)) {
      timeline.entries.push_back({.lane = TimelineEntry::Lane::cpu,
                                  .start = now,
                                  .end = now,
                                  .title = operation->op.title(),
                                  .operation = *next_on_cpu++});
      continue;
    }
    const ethosu::Stream& stream = streams[index].stream;
    const ethosu::Cost cost = ethosu::estimate(stream, memory);
    for (std::size_t job = 0; job < stream.jobs.size(); ++job) {
      timeline.entries.push_back({lane_of(stream.jobs[job]), now + cost.jobs[job].start, now + cost.jobs[job].end,
                                  cost.jobs[job].limit, ethosu::describe(stream.jobs[job]),
                                  step.plan ? step.plan->tasks[program.job_tasks[index][job]].operation : nullptr,
                                  index, stream.offsets[job], stream.jobs[job]});
    }
    timeline.cycles += cost.cycles;
    ++index;
  }
  return timeline;
}

}  // namespace npuscope
