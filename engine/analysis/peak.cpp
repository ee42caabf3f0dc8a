#include "analysis/peak.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "analysis/sources.h"
#include "base/text.h"

namespace npuscope {
namespace {

// A buffer that allocation passed over lies in a separate input or output region.
bool holds_tensors_in(const Plan& plan, const Buffer& buffer, int region) {
  return !buffer.holds_weights && buffer.region() == region && (buffer.address || !plan.arena_bytes);
}

std::int64_t start_of(const Buffer* buffer) { return buffer->address.value_or(0); }

std::int64_t covered_bytes(std::vector<const Buffer*>& buffers) {
  std::ranges::sort(buffers, {}, start_of);
  std::int64_t bytes = 0;
  std::int64_t reached = 0;
  for (const Buffer* buffer : buffers) {
    const std::int64_t end = std::max(start_of(buffer) + buffer->size, reached);
    bytes += end - std::max(start_of(buffer), reached);
    reached = end;
  }
  return bytes;
}

std::string name_in(const Sources& imported, const Operation& operation) {
  const Operations sources = imported.of(operation);
  if (sources.empty()) {
    return operation.label();
  }
  // The note tells apart the steps of one lowering.
  return layer_name(sources) + (operation.note.empty() ? "" : " (" + printable(operation.note) + ")");
}

// For each buffer, the last operation to have written it by the end of `task`.
std::map<std::size_t, OperationRef> writers_by(const Plan& plan, std::size_t task) {
  std::map<std::size_t, OperationRef> writers;
  for (std::size_t index = 0; index <= task && index < plan.tasks.size(); ++index) {
    for (const Area& output : plan.tasks[index].outputs) {
      writers[output.buffer] = plan.tasks[index].operation;
    }
  }
  return writers;
}

std::string kind_of(const Buffer& buffer, const OperationRef& writer) {
  if (buffer.owner->is_variable) {
    return "state";
  }
  if (!writer) {
    return "input";
  }
  if (writer->stays_on_cpu) {
    return "CPU result";
  }
  return buffer.is_ring ? "rolling buffer" : "feature map";
}

}  // namespace

std::vector<std::int64_t> tensor_bytes_by_task(const Plan& plan, int region) {
  std::vector<std::vector<const Buffer*>> births(std::max<std::size_t>(plan.tasks.size(), 1));
  for (const Buffer& buffer : plan.buffers) {
    if (holds_tensors_in(plan, buffer, region)) {
      births[buffer.first_task].push_back(&buffer);
    }
  }
  std::vector<std::int64_t> bytes(births.size());
  std::vector<const Buffer*> alive;
  for (std::size_t task = 0; task < births.size(); ++task) {
    alive.insert(alive.end(), births[task].begin(), births[task].end());
    std::erase_if(alive, [&](const Buffer* buffer) { return buffer->last_task < task; });
    bytes[task] = covered_bytes(alive);
  }
  return bytes;
}

std::string AliveBuffer::text() const {
  return fmt::format("{}, {}: {}{}", size_text(bytes), kind, name,
                     shared_bytes > 0 ? ", with " + size_text(shared_bytes) + " of it over its input" : "");
}

std::string Peak::text(std::int64_t needed) const {
  return fmt::format("{}he tensors' peak is {}, during {}",
                     needed - bytes > needed / 20
                         ? size_text(needed - bytes) + " go to gaps, weights and what the runtime places, and t"
                         : "T",
                     size_text(bytes), during);
}

Peak peak_of(const Plan& plan, int region, const Graph& imported) {
  const std::vector<std::int64_t> bytes = tensor_bytes_by_task(plan, region);
  std::size_t task = std::ranges::max_element(bytes) - bytes.begin();
  // A buffer that lies wholly over another adds no bytes, but belongs in the picture.
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.lead && holds_tensors_in(plan, buffer, region) && buffer.first_task > task &&
        plan.buffers[buffer.lead->input].first_task <= task && bytes[buffer.first_task] == bytes[task]) {
      task = buffer.first_task;
    }
  }
  const Sources sources(imported);
  Peak peak{.during = "the inputs", .bytes = bytes[task]};
  if (task < plan.tasks.size()) {
    peak.operation = plan.tasks[task].operation;
    peak.during = name_in(sources, *peak.operation);
  }
  const auto is_alive = [&](const Buffer& buffer) {
    return holds_tensors_in(plan, buffer, region) && buffer.first_task <= task && task <= buffer.last_task;
  };
  std::map<std::size_t, OperationRef> writers = writers_by(plan, task);
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    if (const Buffer& buffer = plan.buffers[index]; is_alive(buffer)) {
      const OperationRef& writer = writers[index];
      AliveBuffer alive{writer ? name_in(sources, *writer) : buffer.owner->label(), kind_of(buffer, writer),
                        buffer.size, 0, writer};
      if (buffer.lead && is_alive(plan.buffers[buffer.lead->input])) {
        std::vector both{&buffer, &plan.buffers[buffer.lead->input]};
        const std::int64_t apart = both[0]->size + both[1]->size;
        alive.shared_bytes = apart - covered_bytes(both);
      }
      peak.alive.push_back(std::move(alive));
    }
  }
  std::ranges::stable_sort(peak.alive, std::greater(), &AliveBuffer::bytes);
  return peak;
}

std::string heaviest_weights_text(const Plan& plan) {
  // Slices have weights of their own, and stripes share them.
  std::set<const ethosu::EncodedWeights*> counted;
  std::map<int, std::int64_t> bytes;
  std::int64_t most = 0;
  OperationRef heaviest;
  for (const Task& task : plan.tasks) {
    if (task.weights && counted.insert(task.weights.get()).second) {
      if (const std::int64_t own = bytes[task.operation->id] += task.weights->weight_bytes(); own > most) {
        most = own;
        heaviest = task.operation;
      }
    }
  }
  if (!heaviest) {
    return "It is all commands, tables and the constants of other operators";
  }
  return fmt::format("The NPU's largest weights are those of {}, with {}", heaviest->label(), size_text(most));
}

}  // namespace npuscope
