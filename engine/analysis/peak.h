#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/sram.h"

// What makes a plan as large as it is. The plan is allocated.
namespace npuscope {

// For each task, the bytes of `region` that hold tensors. A byte that two buffers share counts once. Weights are left
// out: they can be read from flash, and only borrow the room that tensors leave.
std::vector<std::int64_t> tensor_bytes_by_task(const Plan& plan, int region);

struct AliveBuffer {
  std::string name;
  std::string kind;
  std::int64_t bytes = 0;
  std::int64_t shared_bytes = 0;  // that it takes over from an input, as that is used up
  OperationRef writer;            // null for an input or a state

  // "16.0 KiB, rolling buffer: #3 tfl.conv_2d 'stem'"
  [[nodiscard]] std::string text() const;
};

struct Peak {
  OperationRef operation;  // null if the plan has no task
  std::string during;      // that operation, in the user's terms
  std::int64_t bytes = 0;
  std::vector<AliveBuffer> alive;  // the largest first

  // "The tensors' peak is 27.4 KiB, during #0 tfl.conv_2d". It accounts for the rest of `needed`, if that is much.
  [[nodiscard]] std::string text(std::int64_t needed) const;
};

// The task with the most tensor_bytes_by_task(). The names come from `imported`.
Peak peak_of(const Plan& plan, int region, const Graph& imported);

// Names the operator whose compressed weights take the most flash.
std::string heaviest_weights_text(const Plan& plan);

}  // namespace npuscope
