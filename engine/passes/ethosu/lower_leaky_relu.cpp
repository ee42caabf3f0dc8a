#include <utility>

#include "operators/tfl/unary.h"
#include "passes/ethosu/halves.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

using npu::Function;

void lower(Rewriter& rewriter, const Op<tfl::Unary>& op) {
  using Kind = tfl::Unary::Kind;
  const tfl::Unary& unary = op.attributes();
  if (unary.kind > Kind::leaky_relu || !is_quantized(op.input()->element()) || !is_symmetric(rewriter, *op.output())) {
    return;
  }
  const TensorRef& input = op.input();
  const Multiplier positive = unary.positive_slope(*op);
  const Multiplier negative = unary.negative_slope(*op);
  npu::Kernel kernel{.input_zero = input->zero(), .output_zero = op.output()->zero(), .multipliers = {negative}};
  Tensors inputs{input};
  if (unary.kind == Kind::abs) {
    kernel.function = Function::abs;
  } else if (unary.kind == Kind::neg) {
    kernel.function = Function::sub;
    kernel.input2_zero = std::exchange(kernel.input_zero, 0);
    inputs.insert(inputs.begin(), rewriter.constant(Array::zeros(input->element(), {})));
  } else if (positive.real() == 1 && unary.alpha >= 0) {
    kernel.function = Function::leaky_relu;
  } else {
    kernel = {.function = unary.alpha >= 0 ? Function::add : Function::sub, .output_zero = kernel.output_zero};
    inputs = {scaled_half(rewriter, input, positive, Half::positive),
              scaled_half(rewriter, input, negative, Half::negative)};
  }
  replace_reshaped(rewriter, *op, add_elementwise(rewriter, kernel, inputs, op.output()->type));
}

}  // namespace

Pass lower_leaky_relu() {
  return {.name = "lower-leaky-relu",
          .summary = "Computes each leaky ReLU, absolute value and negation that did not fit a table",
          .run = for_each<tfl::Unary>(lower)};
}

}  // namespace npuscope::passes
