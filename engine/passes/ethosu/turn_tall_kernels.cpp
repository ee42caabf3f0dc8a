#include <utility>

#include "passes/building.h"
#include "passes/ethosu/constraints.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void turn(Rewriter& rewriter, const Op<npu::Kernel>& op) {
  npu::Kernel kernel = op.attributes();
  const bool weighted = ethosu::has_weights(kernel.function);
  const std::int64_t tallest = weighted ? tallest_convolution : tallest_pool;
  if (kernel.window.y.span() <= tallest || kernel.window.x.span() > tallest) {
    return;
  }
  const Shape order{0, 2, 1, 3};
  std::swap(kernel.window.y, kernel.window.x);
  Tensors inputs = op->inputs;
  inputs[0] = transposed(rewriter, inputs[0], order);
  if (weighted) {
    inputs[1] = transposed(rewriter, inputs[1], order);
  }
  rewriter.replace(transposed(rewriter, rewriter.add(kernel, inputs, op.output()->type), order));
}

}  // namespace

Pass turn_tall_kernels() {
  return {.name = "turn-tall-kernels",
          .summary = "Exchanges height and width around a kernel that is too tall, since the NPU takes wider ones",
          .run = for_each<npu::Kernel>(turn)};
}

}  // namespace npuscope::passes
