#include <utility>

#include "passes/building.h"
#include "passes/ethosu/constraints.h"
#include "passes/ethosu/kernel_parts.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// Outputs that lie a dilation apart read inputs that do, so each such phase is a convolution with no dilation.
void split(Rewriter& rewriter, const Op<npu::Kernel>& op, std::size_t axis) {
  npu::Kernel kernel = op.attributes();
  const std::int64_t area = kernel.window.y.span() * kernel.window.x.span();
  kernels::Slide& slide = slide_along(kernel, axis);
  const bool fits = axis == 1 ? slide.span() <= tallest_convolution : area <= largest_convolution;
  if (!ethosu::has_weights(kernel.function) || slide.dilation == 1 ||
      (fits && std::max(slide.pad_before, slide.pad_after) <= widest_padding)) {
    return;
  }
  const std::int64_t outputs = op.output()->shape()[axis];
  const std::int64_t dilation = std::exchange(slide.dilation, 1);
  Tensors phases;
  Shape sources(outputs);
  std::int64_t made = 0;
  for (std::int64_t phase = 0; phase < std::min(dilation, outputs); ++phase) {
    phases.push_back(add_part(rewriter, kernel, op->inputs, op.output()->type, axis,
                              phase * slide.stride - slide.pad_before, divide_up(outputs - phase, dilation), dilation));
    for (std::int64_t position = phase; position < outputs; position += dilation) {
      sources[position] = made++;
    }
  }
  rewriter.replace(rearranged(rewriter, joined(rewriter, phases, axis), axis, sources));
}

Step run(const Step& step, const PassContext& context, Record& record) {
  const auto along = [](std::size_t axis) {
    return for_each<npu::Kernel>([axis](Rewriter& rewriter, const Op<npu::Kernel>& op) { split(rewriter, op, axis); });
  };
  return along(2)(along(1)(step, context, record), context, record);
}

}  // namespace

Pass split_dilation() {
  return {.name = "split-dilation",
          .summary = "Makes a convolution whose dilation is too wide for the NPU from several without one",
          .run = run};
}

}  // namespace npuscope::passes
