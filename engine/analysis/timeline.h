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
};

struct Timeline {
  std::vector<TimelineEntry> entries;  // in the order of the file
  std::int64_t cycles = 0;
  double core_clock = 1;
};

// `step` has a program.
Timeline timeline_of(const Step& step, const ethosu::MemorySystem& memory);

}  // namespace npuscope
