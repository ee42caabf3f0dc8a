#include "operators/centred.h"
#include "operators/tfl/binary.h"
#include "passes/ethosu/halves.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// The slopes less their zero point, as int16.
TensorRef wide_slopes(Rewriter& rewriter, const TensorRef& slopes) {
  if (!slopes->constant) {
    return add_elementwise(rewriter, {.input_zero = slopes->zero()}, {slopes}, {DataType::i16});
  }
  const std::vector<std::int32_t> values = centred(*slopes->constant, *slopes);
  return rewriter.constant(Array::of(DataType::i16, slopes->shape(), values), Quantization::of(slopes->scale(), 0));
}

void lower(Rewriter& rewriter, const Op<tfl::Binary>& op) {
  if (op.attributes().kind != tfl::Binary::Kind::prelu || !accepts_type(rewriter, *op) ||
      !is_symmetric(rewriter, *op.input(0)) || !is_symmetric(rewriter, *op.input(1)) ||
      !is_symmetric(rewriter, *op.output())) {
    return;
  }
  const TensorRef positive = scaled_half(rewriter, op.input(), tfl::prelu_positive_scaling(*op), Half::positive);
  const TensorRef below_zero = scaled_half(rewriter, op.input(), {}, Half::negative);
  const TensorRef negative =
      add_elementwise(rewriter, {.function = npu::Function::mul, .multipliers = {tfl::product_scaling(*op)}},
                      {below_zero, wide_slopes(rewriter, op.input(1))}, {DataType::i16});
  const npu::Kernel sum{.function = npu::Function::add, .output_zero = op.output()->zero()};
  replace_reshaped(rewriter, *op, add_elementwise(rewriter, sum, {negative, positive}, op.output()->type));
}

}  // namespace

Pass lower_prelu() {
  return {.name = "lower-prelu",
          .summary = "Computes the two sides of each PReLU apart, and adds them",
          .run = for_each<tfl::Binary>(lower)};
}

}  // namespace npuscope::passes
