#include "operators/tfl/convolution.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void convert(Rewriter& rewriter, const Op<tfl::Convolution>& op) {
  tfl::Convolution convolution = op.attributes();
  const std::int64_t depth = op.input()->shape()[3];
  const std::int64_t multiplier = op.output()->shape()[3] / depth;
  if (!convolution.depthwise || multiplier == 1 || !op.input(1)->constant) {
    return;
  }
  Tensors inputs = op->inputs;
  if (depth == 1) {
    Quantization quantization = inputs[1]->type.quantization;
    quantization.axis = 0;
    inputs[1] = rewriter.constant(*transposed(rewriter, inputs[1], {3, 1, 2, 0})->constant, quantization);
    convolution.depthwise = false;
    convolution.depth_multiplier = 0;
  } else {
    inputs[0] = repeated(rewriter, inputs[0], 3, multiplier);
    convolution.depth_multiplier = 1;
  }
  rewriter.replace(rewriter.add(convolution, inputs, op.output()->type));
}

}  // namespace

Pass depthwise_to_convolution() {
  return {.name = "depthwise-to-convolution",
          .summary = "Removes depth multipliers: one input channel makes a convolution, and more are repeated",
          .run = for_each<tfl::Convolution>(convert)};
}

}  // namespace npuscope::passes
