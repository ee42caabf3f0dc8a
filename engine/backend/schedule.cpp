#include "backend/backend.h"
#include "backend/split_copy.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "ethosu/blocks.h"
#include "operators/npu/kernel.h"

namespace npuscope::backend {
namespace {

// Which tables SHRAM holds. New ones take the slots in turn, so that a load seldom has to wait for a running kernel.
class TableSlots {
 public:
  [[nodiscard]] std::optional<int> find(const Bytes& table) const {
    const auto found = std::ranges::find_if(loaded_, [&](const auto& entry) { return entry.second == table; });
    return found == loaded_.end() ? std::nullopt : std::optional(found->first);
  }

  int load(const Bytes& table) {
    const int slot = static_cast<int>(round_up(next_, slots_for(table))) % ethosu::table_slots;
    next_ = slot + slots_for(table);
    std::erase_if(loaded_, [&](const auto& entry) {
      return entry.first < next_ && slot < entry.first + slots_for(entry.second);
    });
    loaded_[slot] = table;
    return slot;
  }

 private:
  static int slots_for(const Bytes& table) { return static_cast<int>(table.size()) / ethosu::table_slot_bytes; }

  std::map<int, Bytes> loaded_;
  int next_ = 0;
};

Area one_batch(Area area, std::int64_t batch) {
  area.offset += area.shape[0] == 1 ? 0 : batch * area.strides[0];
  area.shape[0] = 1;
  return area;
}

// The NPU has no batch axis, so each batch is a command.
std::vector<Task> commands_for(const Task& whole) {
  std::vector<Task> parts;
  if (!whole.operation->op.as<npu::Kernel>()) {
    for (const CopyPart& copy : split_copy(*whole.inputs.front(), whole.outputs.front())) {
      parts.push_back({.operation = whole.operation, .inputs = {copy.source}, .outputs = {copy.target}});
    }
    return parts;
  }
  for (std::int64_t batch = 0; batch < whole.outputs.front().shape[0]; ++batch) {
    Task& part = parts.emplace_back(whole);
    for (std::optional<Area>& input : part.inputs) {
      input = one_batch(*input, batch);
    }
    part.outputs.front() = one_batch(part.outputs.front(), batch);
  }
  return parts;
}

Step run(const Step& step, const PassContext& context, Record& record) {
  Plan plan = *step.plan;
  plan.tasks.clear();
  plan.is_scheduled = true;
  TableSlots slots;
  for (const Task& whole : step.plan->tasks) {
    context.progress.stop_if_asked();
    const auto* kernel = whole.operation->op.as<npu::Kernel>();
    const bool has_table = kernel != nullptr && !kernel->table.empty();
    // Between two streams, the NPU may be reset or lent to another model.
    if (whole.kind == Task::Kind::cpu || (!has_table && !ethosu::reserves_table_banks(context.accelerator))) {
      slots = {};
    }
    if (whole.kind == Task::Kind::cpu) {
      plan.tasks.push_back(whole);
      continue;
    }
    int slot = 0;
    if (has_table) {
      const Bytes table = kernel->table.bytes(whole.operation->output()->element());
      const std::optional<int> loaded = slots.find(table);
      slot = loaded ? *loaded : slots.load(table);
      if (!loaded) {
        plan.tasks.push_back({.kind = Task::Kind::load_table, .operation = whole.operation, .table_slot = slot});
      }
    }
    for (Task& task : commands_for(whole)) {
      task.table_slot = slot;
      task.blocks = at(whole.operation->label(),
                       [&] { return ethosu::choose_blocks(context.accelerator, kernel_of(plan, task)); });
      plan.tasks.push_back(std::move(task));
    }
    require(plan.tasks.size() <= limits::operations, "it needs more than {} commands", limits::operations);
  }
  record.outcome = count_of(std::ssize(plan.tasks), "task");
  return {step.module, std::make_shared<const Plan>(std::move(plan))};
}

}  // namespace

Pass schedule() {
  return {.name = "schedule",
          .summary = "Cuts operations into commands, chooses their blocks and loads their tables",
          .run = run,
          .is_required = true};
}

}  // namespace npuscope::backend
