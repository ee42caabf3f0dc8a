#include "analysis/peak.h"

#include <fmt/format.h>

#include <numeric>

#include "base/text.h"

namespace npuscope {

Peak peak_of(const Plan& plan) {
  std::vector<std::int64_t> alive_bytes(plan.tasks.size() + 2);
  for (const Buffer& buffer : plan.buffers) {
    if (!buffer.is_constant()) {
      alive_bytes[buffer.first_task] += buffer.size;
      alive_bytes[buffer.last_task + 1] -= buffer.size;
    }
  }
  std::partial_sum(alive_bytes.begin(), alive_bytes.end(), alive_bytes.begin());
  const std::size_t task = std::ranges::max_element(alive_bytes) - alive_bytes.begin();

  Peak peak{task < plan.tasks.size() ? plan.tasks[task].operation : nullptr, alive_bytes[task]};
  for (const Buffer& buffer : plan.buffers) {
    if (!buffer.is_constant() && buffer.first_task <= task && task <= buffer.last_task) {
      peak.alive.push_back(&buffer);
    }
  }
  std::ranges::stable_sort(peak.alive, std::greater(), &Buffer::size);
  return peak;
}

std::string heaviest_weights_text(const Plan& plan) {
  const auto weight_bytes = [](const Task& task) {
    return task.weights ? std::ssize(task.weights->weights[0]) + std::ssize(task.weights->weights[1]) : 0;
  };
  const auto heaviest = std::ranges::max_element(plan.tasks, {}, weight_bytes);
  if (heaviest == plan.tasks.end() || !heaviest->weights) {
    return "It is all commands, tables and the constants of other operators";
  }
  return fmt::format("The NPU's largest weights are those of {}, with {}", heaviest->operation->label(),
                     size_text(weight_bytes(*heaviest)));
}

}  // namespace npuscope
