#include "passes/building.h"
#include "passes/ethosu/kernel_parts.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

Tensors elementwise_parts(Rewriter& rewriter, const Op<npu::Kernel>& op, std::size_t axis) {
  const std::int64_t length = op.output()->shape()[axis];
  Tensors parts;
  for (std::int64_t first = 0; first < length; first += longest_axis) {
    Tensors inputs = op->inputs;
    for (TensorRef& input : inputs) {
      input = input->shape()[axis] == 1 ? input
                                        : sliced(rewriter, input, axis, first, std::min(longest_axis, length - first));
    }
    parts.push_back(rewriter.add(op.attributes(), inputs, op.output()->type, op->note));
  }
  return parts;
}

// Empty if even one window is too long.
Tensors sliding_parts(Rewriter& rewriter, const Op<npu::Kernel>& op, std::size_t axis) {
  npu::Kernel kernel = op.attributes();
  const kernels::Slide slide = slide_along(kernel, axis);
  const std::int64_t length = op.output()->shape()[axis];
  const std::int64_t most = (longest_axis - slide.span()) / slide.stride + 1;
  Tensors parts;
  for (std::int64_t first = 0; first < length && slide.span() <= longest_axis; first += most) {
    parts.push_back(add_part(rewriter, kernel, op->inputs, op.output()->type, axis,
                             first * slide.stride - slide.pad_before, std::min(most, length - first)));
  }
  return parts;
}

void split(Rewriter& rewriter, const Op<npu::Kernel>& op) {
  const bool elementwise = op.attributes().traits().elementwise;
  for (std::size_t axis = 1; axis < (elementwise ? 4U : 3U) && op.attributes().upscale == ethosu::Upscale::none;
       ++axis) {
    if (std::max(op.input()->shape()[axis], op.output()->shape()[axis]) > longest_axis) {
      if (const Tensors parts = (elementwise ? elementwise_parts : sliding_parts)(rewriter, op, axis); !parts.empty()) {
        rewriter.replace(joined(rewriter, parts, axis));
      }
      return;
    }
  }
}

}  // namespace

Pass split_long_axes() {
  return {.name = "split-long-axes",
          .summary = "Cuts a kernel along an axis that is longer than the NPU's 65,536",
          .run = for_each<npu::Kernel>(split)};
}

}  // namespace npuscope::passes
