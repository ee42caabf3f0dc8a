#include "operators/npu/copy.h"
#include "operators/tfl/batch_matmul.h"
#include "operators/tfl/fully_connected.h"
#include "passes/building.h"
#include "passes/ethosu/shared_lowerings.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

using npu::Function;

// Weights must be constant, so each column is a multiplication by one row of `right`, and a sum over the channels.
TensorRef by_columns(Rewriter& rewriter, const MatrixProduct& product, const npu::Kernel& sum,
                     const TensorType& output) {
  const npu::Kernel multiply{
      .function = Function::mul, .input_zero = product.left_zero, .input2_zero = product.right_zero};
  Tensors columns;
  for (std::int64_t column = 0; column < product.right->shape()[2]; ++column) {
    const TensorRef terms =
        rewriter.add(multiply, {product.left, sliced(rewriter, product.right, 2, column, 1)}, {DataType::i32});
    columns.push_back(rewriter.add(sum, {terms}, output));
  }
  return joined(rewriter, columns, 3);
}

// A constant right side is the weights of a 1×1 convolution, one for each of its batches.
TensorRef by_convolutions(Rewriter& rewriter, const MatrixProduct& product, npu::Kernel kernel,
                          const TensorType& output) {
  kernel.function = Function::conv;
  kernel.input_zero = product.left_zero;
  kernel.weight_zero = product.right_zero;
  const Shape& shape = product.right->shape();
  Tensors batches;
  for (std::int64_t batch = 0; batch < shape[1]; ++batch) {
    const TensorRef weights =
        reshaped(rewriter, sliced(rewriter, product.right, 1, batch, 1), {shape[2], 1, 1, shape[3]});
    batches.push_back(rewriter.add(
        kernel, {shape[1] == 1 ? product.left : sliced(rewriter, product.left, 1, batch, 1), weights}, output));
  }
  return joined(rewriter, batches, 1);
}

bool accepts_sums(Rewriter& rewriter, const Operation& operation, std::int64_t depth) {
  if (operation.input()->element() == DataType::i16) {
    rewriter.decline({"data-type",
                      "its int16 products need sums of over 32 bits, which the NPU has only for constant int8 weights",
                      "Use int8 for this product."});
    return false;
  }
  if (depth * 255 * 255 > highest_of(DataType::i32)) {
    rewriter.decline(
        {"weight-sum", fmt::format("a sum of {} products could overflow 32 bits", depth), "Split the inner axis."});
    return false;
  }
  return true;
}

void lower_batch_matmul(Rewriter& rewriter, const Op<tfl::BatchMatMul>& op) {
  const tfl::BatchMatMul& matmul = op.attributes();
  if (!accepts_type(rewriter, *op) ||
      !accepts_sums(rewriter, *op, op.input()->shape()[matmul.depth_last_order(*op, 0).back()])) {
    return;
  }
  const auto arranged = [&](std::size_t index) {
    const TensorRef& input = op.input(index);
    TensorRef matrices = transposed(rewriter, input, matmul.depth_last_order(*op, index));
    if (matrices != input && !matrices->constant) {
      // Once, rather than for each column that reads it.
      matrices = rewriter.add(npu::Copy{}, {matrices});
    }
    Shape shape = op.output()->shape();
    std::copy(matrices->shape().end() - 2, matrices->shape().end(), shape.end() - 2);
    const std::int64_t rows = shape[shape.size() - 2];
    if (index == 0 || matrices->size() != rows * shape.back()) {
      matrices = broadcast_to(rewriter, matrices, shape);
    }
    return reshaped(rewriter, matrices,
                    {1, element_count(matrices->shape(), 0, matrices->rank() - 2), rows, shape.back()});
  };
  const MatrixProduct product{arranged(0), arranged(1), op.input(0)->zero(), op.input(1)->zero()};
  const npu::Kernel sum{
      .function = Function::reduce_sum, .output_zero = op.output()->zero(), .multipliers = {matmul.multiplier(*op)}};
  replace_reshaped(rewriter, *op, add_matrix_product(rewriter, product, sum, op.output()->type));
}

void lower_computed_weights(Rewriter& rewriter, const Op<tfl::FullyConnected>& op) {
  const tfl::WeightedOperands operands = op.attributes().operands(*op);
  const Shape& weights = operands.weights->shape();
  if (operands.weights->constant || operands.input->element() != DataType::i8 ||
      operands.weights->type.quantization.is_per_channel() || !accepts_sums(rewriter, *op, weights[1])) {
    return;
  }
  const tfl::Requantization scaling = tfl::requantization(operands);
  const MatrixProduct product{
      reshaped(rewriter, operands.input, {1, 1, operands.input->size() / weights[1], weights[1]}),
      reshaped(rewriter, operands.weights, extended(weights, 4)), operands.input->zero(), scaling.weight_zero};
  TensorRef result = by_columns(rewriter, product, {Function::reduce_sum}, {DataType::i32});
  if (operands.bias) {
    result = add_elementwise(rewriter, {Function::add}, {result, reshaped(rewriter, operands.bias, {weights[0]})},
                             {DataType::i32});
  }
  result = rescaled(rewriter, result, scaling.multipliers.front(), op.output()->type);
  npu::Kernel activation;
  const tfl::Range range = tfl::activation_range(op.attributes().activation, *op.output());
  activation.clamp_to(range.low, range.high, DataType::i8);
  replace_reshaped(rewriter, *op, activation.clamp ? rewriter.add(activation, {result}) : result);
}

void lower(Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
  if (const auto matmul = Op<tfl::BatchMatMul>::match(operation)) {
    lower_batch_matmul(rewriter, *matmul);
  } else if (const auto layer = Op<tfl::FullyConnected>::match(operation)) {
    lower_computed_weights(rewriter, *layer);
  }
}

}  // namespace

TensorRef add_matrix_product(Rewriter& rewriter, const MatrixProduct& product, const npu::Kernel& sum,
                             const TensorType& output) {
  return product.right->constant ? by_convolutions(rewriter, product, sum, output)
                                 : by_columns(rewriter, product, sum, output);
}

Pass lower_matmul() {
  return {.name = "lower-matmul",
          .summary = "Multiplies matrices: as a convolution if the right one is constant, else column by column",
          .run = for_each_operation(lower)};
}

}  // namespace npuscope::passes
