#include <algorithm>
#include <numeric>

#include "backend/areas.h"
#include "backend/commands.h"
#include "backend/io_regions.h"
#include "base/text.h"
#include "operators/npu/kernel.h"
#include "passes/pass.h"

namespace npuscope::backend {
namespace {

class Merger {
 public:
  Merger(const Step& step, const PassContext& context)
      : plan_(*step.plan),
        shared_(shared_with_host(plan_, step.module.main())),
        outside_(outside_arena(plan_, step.module.main(), context.options)),
        kept_(holding(plan_, step.module.main().results())),
        homes_(plan_.buffers.size()),
        has_dedicated_sram_(context.memory.dedicated_sram()) {
    find_lifetimes(plan_, step.module.main());
    std::iota(homes_.begin(), homes_.end(), 0);
  }

  // Returns how many operations now work in place.
  std::int64_t merge() {
    std::int64_t count = 0;
    for (std::size_t index = 0; index < plan_.tasks.size(); ++index) {
      const Task& task = plan_.tasks[index];
      if (const std::optional<std::size_t> home = reusable_input(task, index)) {
        const std::size_t output = task.outputs.front().buffer;
        homes_[output] = *home;
        plan_.buffers[*home].last_task = plan_.buffers[output].last_task;
        shared_[*home] = shared_[*home] || shared_[output];
        kept_[*home] = kept_[output];
        plan_.decisions[task.operation->id].push_back("writes over its input, which nothing needs afterwards: saves " +
                                                      size_text(plan_.buffers[output].size));
        ++count;
      }
    }
    return count;
  }

  Plan plan() && {
    std::vector<Buffer> buffers;
    std::vector<std::size_t> numbers(homes_.size());
    for (std::size_t old = 0; old < homes_.size(); ++old) {
      if (homes_[old] == old) {
        numbers[old] = buffers.size();
        buffers.push_back(plan_.buffers[old]);
      }
    }
    const auto renumber = [&](Area& area, bool /*is_written*/) { area.buffer = numbers[homes_[area.buffer]]; };
    for (Task& task : plan_.tasks) {
      for_each_area(task, renumber);
    }
    for (auto& [id, area] : plan_.areas) {
      renumber(area, false);
    }
    plan_.buffers = std::move(buffers);
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool fills_buffer(const Area& area) const {
    return area.offset == 0 && element_count(area.shape) * size_of(area.element) == plan_.buffers[area.buffer].size &&
           area.strides == dense_strides(area.shape, size_of(area.element));
  }

  // The hardware allows it only where each element is replaced by its own result.
  [[nodiscard]] std::optional<std::size_t> reusable_input(const Task& task, std::size_t index) const {
    if (task.kind != Task::Kind::kernel || task.operation->op.as<npu::Kernel>() == nullptr ||
        !task.operation->op.traits().elementwise) {
      return std::nullopt;
    }
    const Area& output = task.outputs.front();
    if (!fills_buffer(output) || outside_[output.buffer] || plan_.buffers[output.buffer].owner->is_variable) {
      return std::nullopt;
    }
    std::optional<std::size_t> oldest;
    for (const std::optional<Area>& input : task.inputs) {
      const std::size_t home = homes_[input->buffer];
      const Buffer& buffer = plan_.buffers[home];
      const bool is_read_in_step = std::ranges::all_of(task.inputs, [&](const std::optional<Area>& other) {
        return homes_[other->buffer] != home ||
               (other->shape == output.shape && size_of(other->element) == size_of(output.element) &&
                fills_buffer(*other));
      });
      // What the host sees must lie in the slow memory, and would drag the other tensor there.
      const bool slows = has_dedicated_sram_ && shared_[home] != shared_[output.buffer];
      if (is_read_in_step && !slows && !outside_[home] && !buffer.is_constant() && !buffer.owner->is_variable &&
          !kept_[home] && buffer.last_task == index &&
          (!oldest || buffer.first_task < plan_.buffers[*oldest].first_task)) {
        oldest = home;
      }
    }
    return oldest;
  }

  Plan plan_;
  std::vector<bool> shared_;
  std::vector<bool> outside_;
  std::vector<bool> kept_;          // holds a result of the model
  std::vector<std::size_t> homes_;  // the buffer that each has become part of
  bool has_dedicated_sram_;
};

Step run(const Step& step, const PassContext& context, Record& record) {
  Merger merger(step, context);
  if (const std::int64_t count = merger.merge(); count > 0) {
    record.outcome = count_of(count, "buffer") + " saved";
  }
  return {step.module, std::make_shared<const Plan>(std::move(merger).plan())};
}

}  // namespace

Pass work_in_place() {
  return {.name = "work-in-place",
          .summary = "Lets an elementwise kernel write over an input that nothing needs afterwards",
          .run = run};
}

}  // namespace npuscope::backend
