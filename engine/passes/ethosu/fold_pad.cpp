#include <fmt/format.h>

#include "operators/npu/kernel.h"
#include "operators/view/views.h"
#include "passes/ethosu/constraints.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

std::optional<std::string> obstacle(const view::Pad& pad, const npu::Kernel& kernel, DataType type) {
  if (pad.before[0] + pad.after[0] + pad.before[3] + pad.after[3] > 0) {
    return "the hardware pads only the height and the width";
  }
  if (kernel.function == npu::Function::average_pool) {
    return "an average counts padded values, which the hardware's padding leaves out";
  }
  // Hardware padding takes no part, which is what the zero point does in a sum and the lowest value in a maximum.
  const auto neutral = kernel.function == npu::Function::max_pool ? lowest_of(type) : kernel.input_zero;
  if (pad.value != static_cast<double>(neutral)) {
    return fmt::format("it pads with {}, and the hardware's padding acts as {}", pad.value, neutral);
  }
  return std::nullopt;
}

void fold(Rewriter& rewriter, const Op<npu::Kernel>& op) {
  npu::Kernel kernel = op.attributes();
  const auto pad = rewriter.producer<view::Pad>(op.input());
  if (!pad || kernel.function > npu::Function::average_pool || kernel.is_pointwise() ||
      kernel.upscale != ethosu::Upscale::none) {
    return;
  }
  const view::Pad& amounts = pad->attributes();
  if (const std::optional<std::string> reason = obstacle(amounts, kernel, op.input()->element())) {
    rewriter.decline({"padding", *reason, ""});
    return;
  }
  kernel.window.y.pad_before += static_cast<int>(amounts.before[1]);
  kernel.window.y.pad_after += static_cast<int>(amounts.after[1]);
  kernel.window.x.pad_before += static_cast<int>(amounts.before[2]);
  kernel.window.x.pad_after += static_cast<int>(amounts.after[2]);
  Operation folded{.op = kernel, .inputs = op->inputs, .outputs = op->outputs};
  folded.inputs[0] = pad->input();
  if (const std::optional<Refusal> broken = broken_constraint(folded)) {
    rewriter.decline({broken->rule, "with the pad folded in, " + broken->reason, ""});
    return;
  }
  rewriter.replace(rewriter.add(kernel, folded.inputs, op.output()->type));
}

}  // namespace

Pass fold_pad() {
  return {.name = "fold-pad",
          .summary = "Turns a pad before a convolution or a pool into that kernel's hardware padding",
          .run = for_each<npu::Kernel>(fold)};
}

}  // namespace npuscope::passes
