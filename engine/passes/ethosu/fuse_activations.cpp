#include <fmt/format.h>

#include "operators/npu/kernel.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

bool ends_with_function(const npu::Kernel& kernel) {
  return !kernel.table.empty() || kernel.built_in != ethosu::Activation::none;
}

// True if the kernel only clamps its input or looks it up.
bool is_activation(const Op<npu::Kernel>& op) {
  const npu::Kernel& kernel = op.attributes();
  return kernel.is_pointwise() && kernel.multipliers.empty() && kernel.input_zero == kernel.output_zero &&
         kernel.built_in == ethosu::Activation::none && op.input()->element() == op.output()->element();
}

void fuse(Rewriter& rewriter, const Op<npu::Kernel>& op) {
  const auto producer = rewriter.producer<npu::Kernel>(op.input());
  if (!producer || !is_activation(op)) {
    return;
  }
  const npu::Kernel& activation = op.attributes();
  npu::Kernel fused = producer->attributes();
  if (rewriter.use_count(op.input()) > 1) {
    rewriter.decline({"shared-input", fmt::format("{} is also needed as it is", op.input()->label()), ""});
    return;
  }
  if (ends_with_function(fused)) {
    rewriter.decline({"one-activation", "the kernel before it already ends with a table or a function", ""});
    return;
  }
  if (fused.clamp && !activation.table.empty()) {
    rewriter.decline({"one-activation", "the kernel before it clamps, and Vela never shows a clamp with a table", ""});
    return;
  }
  if (activation.clamp) {
    // Clamping the bounds, unlike intersecting them, is also right when the ranges do not meet.
    const auto [low, high] = *activation.clamp;
    const auto first = fused.clamp.value_or(*activation.clamp);
    fused.clamp = {std::clamp(first.first, low, high), std::clamp(first.second, low, high)};
  }
  fused.table = activation.table;
  rewriter.replace(rewriter.add(fused, (*producer)->inputs, op.output()->type, (*producer)->note));
}

}  // namespace

Pass fuse_activations() {
  return {.name = "fuse-activations",
          .summary = "Moves a clamp or a table into the output stage of the kernel before it",
          .run = for_each<npu::Kernel>(fuse)};
}

}  // namespace npuscope::passes
