#include <fmt/format.h>

#include "operators/tfl/convolution.h"
#include "passes/building.h"
#include "passes/ethosu/weighted_kernel.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// The part of a grouped convolution that makes `count` output channels from `first` on.
TensorRef add_group(Rewriter& rewriter, const Op<tfl::Convolution>& op, npu::Kernel kernel, std::int64_t first,
                    std::int64_t count) {
  const std::int64_t depth = op.input(1)->shape()[3];
  Tensors inputs{sliced(rewriter, op.input(), 3, first / count * depth, depth),
                 sliced(rewriter, op.input(1), 0, first, count)};
  if (const TensorRef bias = op->optional_input(2)) {
    inputs.push_back(sliced(rewriter, reshaped(rewriter, bias, {bias->size()}), 0, first, count));
  }
  if (kernel.multipliers.size() > 1) {
    kernel.multipliers = {kernel.multipliers.begin() + first, kernel.multipliers.begin() + first + count};
  }
  return rewriter.add(kernel, inputs, op.output()->type);
}

void lower(Rewriter& rewriter, const Op<tfl::Convolution>& op, const Options& options) {
  const tfl::Convolution& convolution = op.attributes();
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  std::optional<npu::Kernel> kernel =
      weighted_kernel(rewriter, convolution.operands(*op), convolution.activation, options);
  if (!kernel) {
    return;
  }
  const std::int64_t depth = op.input()->shape()[3];
  const std::int64_t channels = op.output()->shape()[3];
  if (convolution.depthwise && channels != depth) {
    rewriter.decline({"depth-multiplier",
                      fmt::format("its depth multiplier is {}, and the NPU has none", channels / depth),
                      "Switch the pass depthwise-to-convolution on."});
    return;
  }
  kernel->function = convolution.depthwise ? npu::Function::depthwise : npu::Function::conv;
  kernel->window = simplified(convolution.window(*op), op.input()->shape(), op.output()->shape());
  const std::int64_t groups = depth / op.input(1)->shape()[3];
  if (groups == 1) {
    rewriter.replace(rewriter.add(*kernel, op->inputs, op.output()->type));
    return;
  }
  Tensors parts;
  for (std::int64_t first = 0; first < channels; first += channels / groups) {
    parts.push_back(add_group(rewriter, op, *kernel, first, channels / groups));
  }
  rewriter.replace(joined(rewriter, parts, 3));
}

}  // namespace

Pass lower_convolutions() {
  return {.name = "lower-convolutions",
          .summary = "Gives each convolution its multipliers, its padding and the clamp of its activation",
          .run = for_each<tfl::Convolution>(lower)};
}

}  // namespace npuscope::passes
