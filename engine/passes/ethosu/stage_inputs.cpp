#include "operators/npu/copy.h"
#include "operators/view/views.h"
#include "passes/building.h"
#include "passes/ethosu/channel_groups.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// Below this, the copy's own latency outweighs what it saves.
constexpr std::int64_t least_pixels = 256;

bool comes_from_host(const Rewriter& rewriter, TensorRef tensor) {
  while (const auto reshape = rewriter.producer<view::Reshape>(tensor)) {
    tensor = reshape->input();
  }
  const OperationRef producer = rewriter.producer(tensor);
  return !tensor->constant && (!producer || producer->stays_on_cpu);
}

// The NPU fetches pixels one at a time unless their channels come in whole groups, and each fetch costs a burst.
void stage(Rewriter& rewriter, const OperationRef& operation) {
  const auto op = Op<npu::Kernel>::match(operation);
  if (!op || op->attributes().function != npu::Function::conv) {
    return;
  }
  const Shape& shape = op->input()->shape();
  const std::optional<Shape> regrouped = in_whole_groups(shape);
  if (shape[0] != 1 || shape[1] < 2 || shape[1] * shape[2] < least_pixels || !regrouped ||
      !comes_from_host(rewriter, op->input())) {
    return;
  }
  const TensorRef rows = reshaped(rewriter, op->input(), *regrouped);
  Tensors inputs = operation->inputs;
  inputs[0] = reshaped(
      rewriter, rewriter.add(npu::Copy{}, {rows}, rows->type, "whole rows come from DRAM faster than pixels"), shape);
  rewriter.replace(rewriter.add(op->attributes(), inputs, op->output()->type));
}

Step run(const Step& step, const PassContext& context, Record& record) {
  return context.memory.dedicated_sram() ? Step{Rewriter::run(step.module, stage, record)} : step;
}

}  // namespace

Pass stage_inputs() {
  return {
      .name = "stage-inputs",
      .summary = "With a dedicated SRAM, copies an image of few channels there by rows before a convolution reads it",
      .run = run};
}

}  // namespace npuscope::passes
