#include <utility>

#include "kernels/movement.h"
#include "operators/npu/kernel.h"
#include "passes/ethosu/constraints.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void spread(Rewriter& rewriter, const Op<npu::Kernel>& op) {
  npu::Kernel kernel = op.attributes();
  kernels::Window& window = kernel.window;
  if (!ethosu::has_weights(kernel.function) || std::max(window.y.dilation, window.x.dilation) <= widest_dilation ||
      window.y.span() * window.x.span() > largest_convolution) {
    return;
  }
  // Returns the distance between the old taps in the new kernel.
  const auto narrow = [](kernels::Slide& slide) {
    const int kept = slide.dilation % widest_dilation == 0 ? widest_dilation : 1;
    const int spacing = std::exchange(slide.dilation, kept) / kept;
    slide.taps = (slide.taps - 1) * spacing + 1;
    return spacing;
  };
  const int rows = narrow(window.y);
  const int columns = narrow(window.x);

  const Array& old_weights = *op.input(1)->constant;
  const Shape shape{old_weights.shape[0], window.y.taps, window.x.taps, old_weights.shape[3]};
  Array weights = Array::filled(old_weights.type, shape, kernel.weight_zero);
  Strides strides = dense_strides(shape);
  strides[1] *= rows;
  strides[2] *= columns;
  kernels::scatter(old_weights, weights.bytes.data(), 0, strides);

  Tensors inputs = op->inputs;
  inputs[1] = rewriter.constant(std::move(weights), inputs[1]->type.quantization);
  rewriter.replace(rewriter.add(kernel, inputs, op.output()->type));
}

}  // namespace

Pass spread_dilation() {
  return {.name = "spread-dilation",
          .summary = "Turns a dilation above 2 into zeros between the weights",
          .run = for_each<npu::Kernel>(spread)};
}

}  // namespace npuscope::passes
