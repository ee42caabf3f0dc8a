#include "operators/tfl/convolution.h"
#include "passes/building.h"
#include "passes/ethosu/weighted_kernel.h"
#include "passes/passes.h"

namespace npuscope::passes {
namespace {

void lower(Rewriter& rewriter, const Op<tfl::Convolution>& op, const Options& options) {
  const tfl::Convolution& convolution = op.attributes();
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  std::optional<npu::Kernel> kernel = weighted_kernel(rewriter, convolution.operands(*op), convolution.activation, options);
  if (!kernel) {
    return;
  }
  if (op.input(1)->shape()[3] != op.input()->shape()[3]) {
    rewriter.decline({"channel-groups", "its weights do not span exactly its input's channels",
                      "Split it into one convolution for each group."});
    return;
  }
  kernel->function = convolution.depthwise ? npu::Function::depthwise : npu::Function::conv;
  kernel->window = simplified(convolution.window(*op), op.input()->shape(), op.output()->shape());
  rewriter.replace(rewriter.add(*kernel, op->inputs, op.output()->type));
}

}  // namespace

Pass lower_convolutions() {
  return {.name = "lower-convolutions",
          .summary = "Gives each convolution its multipliers, its padding and the clamp of its activation",
          .run = for_each<tfl::Convolution>(lower)};
}

}  // namespace npuscope::passes
