#include "passes/ethosu/kernel_parts.h"

#include "base/error.h"
#include "passes/building.h"

namespace npuscope::passes {

kernels::Slide& slide_along(npu::Kernel& kernel, std::size_t axis) {
  return axis == 1 ? kernel.window.y : kernel.window.x;
}

TensorRef add_part(Rewriter& rewriter, npu::Kernel kernel, Tensors inputs, const TensorType& output, std::size_t axis,
                   std::int64_t start, std::int64_t count, std::int64_t step) {
  const bool divides =
      kernel.function == npu::Function::average_pool && kernel.window.is_padded() && kernel.multipliers.empty();
  kernels::Slide& slide = slide_along(kernel, axis);
  slide.stride = count == 1 ? 1 : slide.stride;
  slide.pad_before = static_cast<int>(divide_up(std::max<std::int64_t>(-start, 0), step));
  slide.pad_after = 0;
  const std::int64_t first = start + slide.pad_before * step;
  const std::int64_t wanted = slide.inputs(count);
  const std::int64_t length =
      std::min(wanted, divide_up(std::max<std::int64_t>(inputs[0]->shape()[axis] - first, 0), step));
  require<Unsupported>(length > 0, "some of its windows lie wholly in the padding");
  slide.pad_after = static_cast<int>(wanted - length);
  if (divides && !kernel.window.is_padded()) {
    // The hardware divides only where there is padding.
    kernel.multipliers = {Multiplier::reciprocal(kernel.window.taps())};
    kernel.rounding = Rounding::natural;
  }
  inputs[0] = sliced(rewriter, inputs[0], axis, first, length, step);
  return rewriter.add(kernel, inputs, output);
}

}  // namespace npuscope::passes
