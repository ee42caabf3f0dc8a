#include "backend/backend.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace npuscope::backend {
namespace {

void find_lifetimes(Plan& plan, const Graph& graph) {
  const std::size_t last = std::max<std::size_t>(plan.tasks.size(), 1) - 1;
  for (Buffer& buffer : plan.buffers) {
    buffer.first_task = buffer.owner->is_variable ? 0 : last;
    buffer.last_task = buffer.owner->is_variable ? last : 0;
  }
  const auto touch = [&](const Area& area, std::size_t task) {
    Buffer& buffer = plan.buffers[area.buffer];
    buffer.first_task = std::min(buffer.first_task, task);
    buffer.last_task = std::max(buffer.last_task, task);
  };
  for (std::size_t task = 0; task < plan.tasks.size(); ++task) {
    for (const std::optional<Area>& input : plan.tasks[task].inputs) {
      if (input) {
        touch(*input, task);
      }
    }
    for (const Area& output : plan.tasks[task].outputs) {
      touch(output, task);
    }
  }
  for (const auto& [tensors, task] : {std::pair(&graph.inputs, std::size_t{0}), std::pair(&graph.outputs, last)}) {
    for (const TensorRef& tensor : *tensors) {
      if (const auto area = plan.areas.find(tensor->id); area != plan.areas.end()) {
        touch(area->second, task);
      }
    }
  }
}

// Gives each buffer in turn the lowest address that is free for its whole life. Returns the arena's size.
std::int64_t place_in_order(const std::vector<Buffer*>& order, std::int64_t alignment) {
  std::int64_t end = 0;
  std::vector<const Buffer*> by_address;
  for (Buffer* buffer : order) {
    std::int64_t address = 0;
    for (const Buffer* other : by_address) {
      if (*other->address >= address + buffer->size) {
        break;
      }
      if (other->first_task <= buffer->last_task && buffer->first_task <= other->last_task) {
        address = std::max(address, round_up(*other->address + other->size, alignment));
      }
    }
    buffer->address = address;
    by_address.insert(std::ranges::upper_bound(by_address, buffer->address, {}, &Buffer::address), buffer);
    end = std::max(end, round_up(address + buffer->size, 16));
  }
  return end;
}

// No one order is best for every model, so a few are tried.
std::int64_t place_all(Plan& plan, std::int64_t alignment) {
  std::vector<Buffer*> buffers;
  for (Buffer& buffer : plan.buffers) {
    if (!buffer.is_constant()) {
      buffers.push_back(&buffer);
    }
  }
  const auto ordered_by = [&](auto urgency) {
    std::vector<Buffer*> order = buffers;
    std::ranges::stable_sort(order, std::greater(), urgency);
    return order;
  };
  const std::array orders{
      ordered_by([](const Buffer* buffer) { return buffer->size; }),
      ordered_by([](const Buffer* buffer) { return buffer->size * (buffer->last_task - buffer->first_task + 1); }),
      ordered_by([](const Buffer* buffer) { return -static_cast<std::int64_t>(buffer->first_task); }),
  };
  const auto size_with = [&](const std::vector<Buffer*>& order) { return place_in_order(order, alignment); };
  return size_with(*std::ranges::min_element(orders, {}, size_with));
}

Step run(const Step& step, const PassContext& context, Record& record) {
  Plan plan = *step.plan;
  find_lifetimes(plan, step.module.main());
  plan.arena_bytes = place_all(plan, context.options.cpu_tensor_alignment);
  require(*plan.arena_bytes <= limits::tensor_elements, "its arena needs {} bytes, and the limit is {}",
          *plan.arena_bytes, limits::tensor_elements);
  record.outcome = "arena " + size_text(*plan.arena_bytes);
  return {step.module, std::make_shared<const Plan>(std::move(plan))};
}

}  // namespace

Pass allocate() {
  return {.name = "allocate",
          .summary = "Gives each buffer an address, sharing bytes between buffers that are never needed together",
          .run = run,
          .is_required = true};
}

}  // namespace npuscope::backend
