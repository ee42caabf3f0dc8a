#pragma once

#include <optional>
#include <vector>

#include "ethosu/cost.h"
#include "plan/plan.h"

// Times the copying of weights into SRAM against the cost model's clock. A position counts the plan's tasks without
// its loads of weights.
namespace npuscope::backend {

// Bytes of SRAM that are taken from one position to another.
struct Lease {
  std::int64_t address = 0;
  std::int64_t size = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  std::optional<std::size_t> load;  // for which the schedule set it aside, until that has found room
};

// One stream of weights, as one command stream uses it.
struct Load {
  std::shared_ptr<const ethosu::EncodedWeights> weights;
  std::size_t first_use = 0;
  std::size_t last_use = 0;
  double gain = 0;  // in cycles, over reading from flash
};

struct TimedTask {
  Task::Kind kind = Task::Kind::kernel;
  ethosu::Job job;  // with its weights in flash
  std::optional<std::size_t> load;
  ethosu::Pace direct;
  ethosu::Pace staged;
};

struct Workload {
  const ethosu::Accelerator& accelerator;
  const ethosu::MemorySystem& memory;
  std::vector<TimedTask> tasks;
  std::vector<Load> loads;  // in the order of their first use
  std::vector<Lease>
      leases;  // of feature maps and of what the schedule set aside, in the order of their first position
};

struct LoadPolicy {
  std::int64_t capacity = 0;
  bool loads_all = false;   // also weights that are as fast from flash, which keeps it free for other loads
  bool loads_late = false;  // also weights that their kernel will have to wait for
  bool fills_from_top = false;
};

struct Transfer {
  std::size_t load = 0;
  ethosu::ByteRange piece;
  std::size_t before = 0;  // a position
  bool runs_ahead = false;
};

struct Loading {
  std::vector<std::optional<std::int64_t>> addresses;  // for each load; absent if its weights stay in flash
  std::vector<Transfer> transfers;
  std::int64_t cycles = 0;
};

// Starts each load as soon as the DMA and some SRAM are free.
Loading load_early(const Workload& workload, const LoadPolicy& policy);

}  // namespace npuscope::backend
