#include "operators/tfl/reduce.h"
#include "passes/building.h"
#include "passes/ethosu/constraints.h"
#include "passes/ethosu/rows.h"
#include "passes/ethosu/shared_lowerings.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

using npu::Function;

// Sums axis 2 by a convolution whose weights are all 1.
TensorRef add_sum(Rewriter& rewriter, const TensorRef& rows, npu::Kernel kernel, const TensorType& output) {
  const Shape& shape = rows->shape();
  const auto ones = [&](const Shape& weights) { return rewriter.constant(Array::filled(DataType::i8, weights, 1)); };
  if (shape[3] == 1) {
    kernel.function = Function::conv;
    const Shape pixels = grid_of(shape[0] * shape[1], shape[2]);
    return rewriter.add(kernel, {reshaped(rewriter, rows, pixels), ones({1, 1, 1, shape[2]})}, output);
  }
  kernel.function = Function::depthwise;
  kernel.window.x.taps = static_cast<int>(shape[2]);
  return rewriter.add(kernel, {rows, ones({1, 1, shape[2], shape[3]})}, output);
}

TensorRef lower_sum(Rewriter& rewriter, const Op<tfl::Reduce>& op, const TensorRef& rows) {
  const npu::Kernel kernel{.input_zero = op.input()->zero(),
                           .output_zero = op.output()->zero(),
                           .multipliers = {op.attributes().sum_multiplier(*op)}};
  return row_sums(rewriter, rows, kernel, op.output()->type);
}

void lower(Rewriter& rewriter, const Op<tfl::Reduce>& op) {
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  using Kind = tfl::Reduce::Kind;
  const Kind kind = op.attributes().kind;
  const TensorRef rows = as_rows(rewriter, op.input(), op.attributes().kept_shape(*op));
  replace_reshaped(rewriter, *op,
                   kind == Kind::mean || kind == Kind::sum ? lower_sum(rewriter, op, rows)
                                                           : row_extremes(rewriter, rows, kind == Kind::min));
}

}  // namespace

TensorRef row_sums(Rewriter& rewriter, const TensorRef& rows, const npu::Kernel& kernel, const TensorType& output) {
  const std::int64_t count = rows->shape()[2];
  if (count <= largest_convolution) {
    return add_sum(rewriter, rows, kernel, output);
  }
  // Too many for one kernel: add up 32-bit partial sums, and scale once.
  const Quantization& real = rows->type.quantization;
  const TensorType wide{DataType::i32, {}, real.empty() ? real : Quantization::of(real.scales.front(), 0)};
  TensorRef total;
  for (std::int64_t start = 0; start < count; start += largest_convolution) {
    const TensorRef part = sliced(rewriter, rows, 2, start, std::min<std::int64_t>(largest_convolution, count - start));
    const TensorRef sum = add_sum(rewriter, part, {.input_zero = kernel.input_zero}, wide);
    total = total ? rewriter.add(npu::Kernel{Function::add}, {total, sum}) : sum;
  }
  // A 32-bit MUL only shifts, so the multiplier is its second operand.
  const Multiplier multiplier = kernel.multipliers.empty() ? Multiplier{} : kernel.multipliers.front();
  const npu::Kernel scaling{.function = Function::mul,
                            .output_zero = kernel.output_zero,
                            .multipliers = {{1, multiplier.shift}},
                            .rounding = kernel.rounding};
  return add_elementwise(rewriter, scaling,
                         {total, rewriter.constant(Array::filled(DataType::i32, {}, multiplier.value))}, output);
}

TensorRef row_extremes(Rewriter& rewriter, const TensorRef& rows, bool minimum) {
  return minimum ? mirrored(rewriter, row_maxima(rewriter, mirrored(rewriter, rows))) : row_maxima(rewriter, rows);
}

Pass lower_reductions() {
  return {.name = "lower-reductions",
          .summary = "Makes each mean or sum a convolution with weights of 1, and each maximum or minimum a pool",
          .run = for_each<tfl::Reduce>(lower)};
}

}  // namespace npuscope::passes
