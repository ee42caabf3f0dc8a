#include "plan/plan.h"

#include "operators/feature_maps.h"
#include "operators/npu/kernel.h"

namespace npuscope {

ethosu::Kernel kernel_of(const Plan& plan, const Task& task,
                         const std::function<std::int64_t(std::size_t buffer)>& address_of) {
  const auto feature_map = [&](const Area& area) {
    // An axis of one element has no stride of its own, and gets the dense one.
    const std::int64_t size = size_of(area.element);
    const std::int64_t stride_x = area.shape[2] > 1 ? area.strides[2] : area.shape[3] * size;
    return ethosu::FeatureMap{
        .region = plan.buffers[area.buffer].is_constant() ? ethosu::constants_region : ethosu::arena_region,
        .bases = {area.offset + (address_of ? address_of(area.buffer) : 0)},
        .width0 = area.shape[2],
        .height0 = area.shape[1],
        .height1 = area.shape[1],
        .stride_y = area.shape[1] > 1 ? area.strides[1] : area.shape[2] * std::abs(stride_x),
        .stride_x = stride_x,
        .stride_c = size};
  };

  // A copy is a pointwise kernel that changes nothing.
  const npu::Kernel copy;
  const auto* own = task.operation->op.as<npu::Kernel>();
  const Area& output = task.outputs.front();
  const Area* input = &*task.inputs.front();
  ethosu::Kernel kernel{
      .arithmetic = (own ? *own : copy).arithmetic(input->element, input->shape, output.element, output.shape),
      .extent = extent_of(output.shape),
      .output = feature_map(output),
      .table_slot = task.table_slot,
      .blocks = task.blocks.value_or(ethosu::BlockConfig{})};

  if (ethosu::has_second_input(kernel.arithmetic.function)) {
    const Area* second = &*task.inputs.at(1);
    if (input->shape != output.shape) {
      // Only the hardware's second input can be broadcast.
      std::swap(input, second);
      std::swap(kernel.arithmetic.input_zero, kernel.arithmetic.input2_zero);
      kernel.arithmetic.swap_operands = true;
    }
    kernel.input2 = {.type = second->element,
                     .map = feature_map(*second),
                     .broadcast_y = second->shape[1] != output.shape[1],
                     .broadcast_x = second->shape[2] != output.shape[2],
                     .broadcast_c = second->shape[3] != output.shape[3]};
  }
  kernel.input = feature_map(*input);
  kernel.input_depth = input->shape[3];
  return kernel;
}

}  // namespace npuscope
