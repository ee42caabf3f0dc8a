#include "passes/building.h"
#include "passes/ethosu/constraints.h"
#include "passes/ethosu/kernel_parts.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// Lowers the stride to one that the NPU has. Returns how many of the new outputs make one of the old.
int shorten(kernels::Slide& slide, std::int64_t inputs, std::int64_t outputs) {
  const int kept = static_cast<int>(largest_factor(slide.stride, longest_stride));
  const int every = slide.stride / kept;
  if (every > 1) {
    slide.stride = kept;
    slide.pad_after = 0;
    slide.pad_after = static_cast<int>(slide.inputs((outputs - 1) * every + 1) - inputs);
  }
  return every;
}

void split(Rewriter& rewriter, const Op<npu::Kernel>& op) {
  npu::Kernel kernel = op.attributes();
  const Shape& input = op.input()->shape();
  const Shape& output = op.output()->shape();
  if (std::max(kernel.window.y.stride, kernel.window.x.stride) <= longest_stride ||
      kernel.upscale != ethosu::Upscale::none || op.output()->size() == 0) {
    return;
  }
  const int columns = shorten(kernel.window.x, input[2], output[2]);
  TensorRef result;
  // One row of outputs has no vertical stride at all. An average, whose division depends on padding, stays whole.
  if (kernel.window.y.stride > longest_stride && kernel.function != npu::Function::average_pool) {
    Tensors rows;
    for (std::int64_t row = 0; row < output[1]; ++row) {
      rows.push_back(add_part(rewriter, kernel, op->inputs, op.output()->type, 1,
                              row * kernel.window.y.stride - kernel.window.y.pad_before, 1));
    }
    result = joined(rewriter, rows, 1);
  } else {
    const int rows = shorten(kernel.window.y, input[1], output[1]);
    result = sliced(rewriter, rewriter.add(kernel, op->inputs, op.output()->type), 1, 0, output[1], rows);
  }
  rewriter.replace(sliced(rewriter, result, 2, 0, output[2], columns));
}

}  // namespace

Pass split_stride() {
  return {.name = "split-stride",
          .summary = "Makes a stride above 3 from single rows, or from a shorter stride with outputs left out",
          .run = for_each<npu::Kernel>(split)};
}

}  // namespace npuscope::passes
