#include <fmt/format.h>

#include "backend/areas.h"
#include "backend/commands.h"
#include "base/text.h"
#include "operators/npu/kernel.h"
#include "passes/pass.h"

namespace npuscope::backend {
namespace {

// Bricks move in whole bursts. A depth that they would pad is left as NHWC, which is then smaller and about as fast.
bool gains_from_bricks(const Buffer& buffer) {
  const Shape& shape = buffer.owner->shape();
  return !buffer.is_constant() && shape.size() == 4 && shape[1] > 1 && shape[2] > 1 &&
         shape[3] % ethosu::brick_depth == 0;
}

Step run(const Step& step, const PassContext& /*context*/, Record& record) {
  Plan plan = *step.plan;
  const std::vector<bool> shared = shared_with_host(plan, step.module.main());
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    plan.buffers[i].in_bricks = !shared[i] && gains_from_bricks(plan.buffers[i]);
  }
  for (const Task& whole : plan.tasks) {
    const auto* kernel = whole.operation->op.as<npu::Kernel>();
    // Whether REDUCE_SUM can read bricks is not known for every part.
    const bool reduces = kernel != nullptr && kernel->function == npu::Function::reduce_sum;
    for (const Task& command : whole.kind == Task::Kind::cpu ? std::vector<Task>() : commands_for(whole)) {
      for_each_area(command, [&](const Area& area, bool is_written) {
        Buffer& buffer = plan.buffers[area.buffer];
        buffer.in_bricks = buffer.in_bricks && !reduces && suits_bricks(area, *buffer.owner, is_written);
      });
    }
  }
  for (const Task& task : plan.tasks) {
    if (task.kind == Task::Kind::kernel && plan.buffers[task.outputs.front().buffer].in_bricks) {
      plan.decisions[task.operation->id].emplace_back("writes NHCWB16, which moves in whole bursts");
    }
  }
  if (const std::int64_t count = std::ranges::count(plan.buffers, true, &Buffer::in_bricks); count > 0) {
    record.outcome = fmt::format("{} in NHCWB16", count);
  }
  return {step.module, std::make_shared<const Plan>(std::move(plan))};
}

}  // namespace

Pass choose_layouts() {
  return {.name = "choose-layouts",
          .summary = "Stores feature maps as NHCWB16 wherever every kernel can use it and it pads nothing",
          .run = run};
}

}  // namespace npuscope::backend
