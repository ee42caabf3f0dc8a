#include "operators/tfl/binary.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void lower(Rewriter& rewriter, const Op<tfl::Binary>& op) {
  using Kind = tfl::Binary::Kind;
  const tfl::Binary& binary = op.attributes();
  if (binary.kind > Kind::minimum || !accepts_type(rewriter, *op)) {
    return;
  }
  npu::Kernel kernel{.function = npu::Function::mul,
                     .input_zero = op.input(0)->zero(),
                     .input2_zero = op.input(1)->zero(),
                     .output_zero = op.output()->zero()};
  if (binary.kind == Kind::maximum || binary.kind == Kind::minimum) {
    // Zero points stay 0: TFLite compares the stored values.
    kernel = {binary.kind == Kind::maximum ? npu::Function::max : npu::Function::min};
  } else if (binary.kind == Kind::mul) {
    kernel.multipliers = {tfl::product_scaling(*op)};
  } else {
    // TFLite scales the operand with the larger scale by exactly a half, which the hardware does with a shift.
    const tfl::SumScaling scaling = tfl::sum_scaling(*op);
    const bool first_is_finer = op.input(0)->scale() <= op.input(1)->scale();
    const Multiplier finer = first_is_finer ? scaling.first : scaling.second;
    kernel.function = binary.kind == Kind::add ? npu::Function::add : npu::Function::sub;
    kernel.operand_scaling = first_is_finer ? ethosu::OperandScaling::first : ethosu::OperandScaling::second;
    kernel.operand_multiplier = {finer.value, finer.shift - scaling.headroom};
    kernel.multipliers = {scaling.output};
  }
  const tfl::Range range = tfl::activation_range(binary.activation, *op.output());
  kernel.clamp_to(range.low, range.high, op.output()->element());
  replace_reshaped(rewriter, *op, add_elementwise(rewriter, kernel, {op.input(0), op.input(1)}, op.output()->type));
}

}  // namespace

Pass lower_arithmetic() {
  return {.name = "lower-arithmetic",
          .summary = "Gives each elementwise operator the multipliers that bring its operands to one scale",
          .run = for_each<tfl::Binary>(lower)};
}

}  // namespace npuscope::passes
