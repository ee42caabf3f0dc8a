#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ethosu/cost.h"
#include "plan/step.h"

namespace npuscope {

struct TimelineEntry {
  enum class Lane : std::uint8_t { npu, dma, wait, cpu };

  Lane lane = Lane::npu;
  std::int64_t start = 0;  // in estimated cycles; a CPU operator is not costed, and has no length
  std::int64_t end = 0;
  ethosu::Limit limit = ethosu::Limit::waiting;
  std::string title;
  OperationRef operation;  // in the step's graph; null for a command compiled elsewhere
  // For a command:
  std::size_t stream = 0;
  std::int64_t offset = 0;
  std::optional<ethosu::Job> job;
  std::size_t index = 0;  // of the job in its stream
  // Its share of the total: a kernel's own time and the wait before it. A transfer that kernels hide has none.
  std::int64_t charged = 0;
  std::int64_t waited = 0;  // the part of that in which it did not run
};

struct Timeline {
  std::vector<TimelineEntry> entries;  // in the order of the file
  std::int64_t cycles = 0;
  double core_clock = 1;
};

// `step` has a program. The streams of graphs other than the first come last, and count once each.
Timeline timeline_of(const Step& step, const ethosu::MemorySystem& memory);

}  // namespace npuscope
