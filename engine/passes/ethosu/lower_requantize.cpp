#include "operators/tfl/requantize.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void lower(Rewriter& rewriter, const Op<tfl::Requantize>& op) {
  const tfl::Requantize& requantize = op.attributes();
  if (op.input()->element() == DataType::f32 && requantize.kind == tfl::Requantize::Kind::quantize) {
    rewriter.decline({"float-interface", "it takes float32, which the NPU cannot read",
                      "Quantise what is on its float side. At the model's edge, --strip-float-io removes it."});
    return;
  }
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  const Tensor& output = *op.output();
  const Multiplier multiplier = requantize.multiplier(*op);
  if (output.element() == DataType::i32) {
    replace_reshaped(rewriter, *op,
                     rescaled(rewriter, widened(rewriter, op.input(), op.input()->zero()), multiplier, output.type));
    return;
  }
  npu::Kernel kernel{.input_zero = op.input()->zero(), .output_zero = output.zero()};
  if (multiplier.real() != 1) {
    kernel.multipliers = {multiplier};
  }
  const tfl::Range range = tfl::activation_range(requantize.activation(), output);
  kernel.clamp_to(range.low, range.high, output.element());
  replace_reshaped(rewriter, *op, add_elementwise(rewriter, kernel, {op.input()}, output.type));
}

}  // namespace

Pass lower_requantize() {
  return {.name = "lower-requantize",
          .summary = "Makes each ReLU and each change of scale or type a 1×1 pool that rescales and clamps",
          .run = for_each<tfl::Requantize>(lower)};
}

}  // namespace npuscope::passes
