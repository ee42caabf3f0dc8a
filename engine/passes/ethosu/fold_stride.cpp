#include <fmt/format.h>

#include "kernels/movement.h"
#include "passes/building.h"
#include "passes/ethosu/constraints.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// The multipliers work on eight input channels at a time, so an image's three or four leave half of them idle.
constexpr std::int64_t shallow_depth = 4;

void fold(Rewriter& rewriter, const Op<npu::Kernel>& op) {
  npu::Kernel kernel = op.attributes();
  const kernels::Slide old = kernel.window.x;
  const Shape& input = op.input()->shape();
  const bool fills_idle_channels = old.stride == 2 && old.taps > 1 && input[3] <= shallow_depth;
  if (kernel.function != npu::Function::conv || old.dilation > 1 ||
      (old.stride <= longest_stride && !fills_idle_channels)) {
    return;
  }
  const std::int64_t outputs = op.output()->shape()[2];
  const std::int64_t width = input[2] / old.stride;
  const std::int64_t last_read = (outputs - 1) * old.stride + old.taps - old.pad_before;
  if (std::min(last_read, input[2]) > width * old.stride) {
    rewriter.decline(
        {"stride", fmt::format("its width of {} is not a multiple of its stride of {}", input[2], old.stride), ""});
    return;
  }

  // The padding must be whole pixels of the folded input, so the weights start with zeros to keep their place.
  const std::int64_t lead = round_up(old.pad_before, old.stride) - old.pad_before;
  kernels::Slide& slide = kernel.window.x;
  slide = {.taps = static_cast<int>(divide_up(lead + old.taps, old.stride)),
           .pad_before = static_cast<int>(divide_up(old.pad_before, old.stride))};
  slide.pad_after = static_cast<int>(slide.inputs(outputs) - width);

  const Array& old_weights = *op.input(1)->constant;
  Shape shape = old_weights.shape;
  shape[2] = std::int64_t{slide.taps} * old.stride;
  Array weights =
      kernels::paste(old_weights, {0, 0, lead, 0}, Array::filled(old_weights.type, shape, kernel.weight_zero));
  weights.shape = {shape[0], shape[1], slide.taps, shape[3] * old.stride};

  Tensors inputs = op->inputs;
  inputs[0] = reshaped(rewriter, sliced(rewriter, inputs[0], 2, 0, width * old.stride),
                       {input[0], input[1], width, weights.shape[3]});
  inputs[1] = rewriter.constant(std::move(weights), inputs[1]->type.quantization);
  rewriter.replace(rewriter.add(kernel, inputs, op.output()->type));
}

}  // namespace

Pass fold_stride() {
  return {
      .name = "fold-stride",
      .summary =
          "Folds a convolution's stride along the width into its input channels, if they are few or the stride is long",
      .run = for_each<npu::Kernel>(fold)};
}

}  // namespace npuscope::passes
