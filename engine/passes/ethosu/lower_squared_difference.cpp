#include "operators/tfl/binary.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void lower(Rewriter& rewriter, const Op<tfl::Binary>& op) {
  if (op.attributes().kind != tfl::Binary::Kind::squared_difference || !accepts_type(rewriter, *op)) {
    return;
  }
  const tfl::SumScaling scaling = tfl::sum_scaling(*op);
  const TensorType wide{DataType::i32};
  const auto on_common_scale = [&](const TensorRef& input, Multiplier multiplier) {
    return rescaled(rewriter, widened(rewriter, input, input->zero(), 1 << scaling.headroom), multiplier, wide);
  };
  const TensorRef difference = add_elementwise(
      rewriter, {npu::Function::sub},
      {on_common_scale(op.input(0), scaling.first), on_common_scale(op.input(1), scaling.second)}, wide);
  const TensorRef square = add_elementwise(rewriter, {npu::Function::mul}, {difference, difference}, wide);
  replace_reshaped(rewriter, *op, rescaled(rewriter, square, scaling.output, op.output()->type));
}

}  // namespace

Pass lower_squared_difference() {
  return {.name = "lower-squared-difference",
          .summary = "Subtracts and squares in 32 bits, with the reference kernel's roundings",
          .run = for_each<tfl::Binary>(lower)};
}

}  // namespace npuscope::passes
