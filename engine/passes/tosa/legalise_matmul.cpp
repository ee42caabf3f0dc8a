#include <algorithm>

#include "operators/tfl/batch_matmul.h"
#include "operators/tosa/convolution.h"
#include "passes/building.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

// [batches, rows, K] for the left input, and [batches, K, columns] for the right.
TensorRef matrices(TosaBuilder& build, const Operation& operation, const tfl::BatchMatMul& matmul, std::size_t input) {
  Shape order = matmul.depth_last_order(operation, input);
  if (input == 1) {
    std::swap(order[order.size() - 2], order.back());
  }
  const TensorRef turned = transposed(build.rewriter(), build.signed_form(operation.input(input)), order);
  Shape shape = operation.output()->shape();
  std::copy(turned->shape().end() - 2, turned->shape().end(), shape.end() - 2);
  return reshaped(build.rewriter(), broadcast_to(build.rewriter(), turned, shape),
                  {element_count(shape, 0, shape.size() - 2), shape[shape.size() - 2], shape.back()});
}

void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* matmul = operation.op.as<tfl::BatchMatMul>();
  if (matmul == nullptr) {
    return;
  }
  require_quantized(*operation.input());
  const bool is_wide = operation.input()->element() == DataType::i16;
  const TensorRef left = matrices(build, operation, *matmul, 0);
  const double reach =
      static_cast<double>(left->shape().back()) * reach_of(*operation.input(0)) * reach_of(*operation.input(1));
  const TensorRef sums = build.add(tosa::MatMul{},
                                   {left, matrices(build, operation, *matmul, 1),
                                    zero_operand(build, *operation.input(0)), zero_operand(build, *operation.input(1))},
                                   {is_wide ? DataType::i48 : DataType::i32});
  const Multiplier multiplier = matmul->multiplier(operation);
  build.finish(build.to_output(sums, {reach},
                               is_wide ? Scaling(multiplier.reduced_to_15_bits(), Rounding::natural) : multiplier));
}

}  // namespace

Pass legalise_matmul() {
  return {.name = "legalise-matmul",
          .summary = "Makes each batch matmul a matmul of three axes, and a rescale",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
