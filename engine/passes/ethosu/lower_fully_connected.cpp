#include "operators/tfl/fully_connected.h"
#include "passes/building.h"
#include "passes/ethosu/weighted_kernel.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void lower(Rewriter& rewriter, const Op<tfl::FullyConnected>& op, const Options& options) {
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  const std::optional<npu::Kernel> kernel =
      weighted_kernel(rewriter, op.attributes().operands(*op), op.attributes().activation, options);
  if (!kernel) {
    return;
  }
  // Rows become pixels, so that a batch reads the weights once for each block rather than for each row.
  const Shape& weights = op.input(1)->shape();
  const Shape pixels = grid_of(op.input()->size() / weights[1], weights[1]);
  Tensors inputs = op->inputs;
  inputs[0] = reshaped(rewriter, inputs[0], pixels);
  inputs[1] = reshaped(rewriter, inputs[1], {weights[0], 1, 1, weights[1]});
  replace_reshaped(rewriter, *op, rewriter.add(*kernel, inputs, op.output()->type));
}

}  // namespace

Pass lower_fully_connected() {
  return {.name = "lower-fully-connected",
          .summary = "Makes each fully connected layer a 1×1 convolution, with its rows as pixels",
          .run = for_each<tfl::FullyConnected>(lower)};
}

}  // namespace npuscope::passes
