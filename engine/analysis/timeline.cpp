#include "analysis/timeline.h"

#include <algorithm>
#include <iterator>
#include <span>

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

// Shares out the time from `clock` to `end`. After the last kernel, it goes to the transfers that are still running.
void charge(std::span<TimelineEntry> entries, std::int64_t clock, std::int64_t end) {
  for (const TimelineEntry::Lane lane : {TimelineEntry::Lane::npu, TimelineEntry::Lane::dma}) {
    for (TimelineEntry& entry : entries) {
      if (entry.lane == lane) {
        entry.charged = std::max(std::min(entry.end, end), clock) - clock;
        entry.waited = std::clamp<std::int64_t>(entry.start - clock, 0, entry.charged);
        clock += entry.charged;
      }
    }
  }
  if (!entries.empty()) {
    entries.back().charged += end - clock;
    entries.back().waited += end - clock;
  }
}

void add_stream(const Step& step, const ethosu::Stream& stream, std::size_t index, const ethosu::MemorySystem& memory,
                Timeline& timeline) {
  const ethosu::Cost cost = ethosu::estimate(stream, memory);
  const std::int64_t now = timeline.cycles;
  for (std::size_t job = 0; job < stream.jobs.size(); ++job) {
    timeline.entries.push_back({lane_of(stream.jobs[job]), now + cost.jobs[job].start, now + cost.jobs[job].end,
                                cost.jobs[job].limit, ethosu::describe(stream.jobs[job]),
                                step.plan ? step.plan->tasks[step.program->job_tasks[index][job]].operation : nullptr,
                                index, stream.offsets[job], stream.jobs[job], job});
  }
  timeline.cycles += cost.cycles;
  charge(std::span(timeline.entries).last(stream.jobs.size()), now, timeline.cycles);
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
    add_stream(step, streams[index].stream, index, memory, timeline);
    ++index;
  }
  for (; index < streams.size(); ++index) {
    add_stream(step, streams[index].stream, index, memory, timeline);
  }
  return timeline;
}

}  // namespace npuscope
