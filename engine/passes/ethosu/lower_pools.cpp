#include "operators/tfl/pool.h"
#include "passes/building.h"
#include "passes/ethosu/weighted_kernel.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void lower(Rewriter& rewriter, const Op<tfl::Pool>& op) {
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  const tfl::Pool& pool = op.attributes();
  const Shape& input = op.input()->shape();
  const Shape& output = op.output()->shape();
  const DataType type = op.output()->element();
  // Zero points stay 0: TFLite pools the stored values.
  npu::Kernel kernel{.function = pool.average ? npu::Function::average_pool : npu::Function::max_pool,
                     .window = simplified(pool.window(*op), input, output)};
  // The hardware divides a padded average itself, and only scales any other.
  if (pool.average && !kernel.arithmetic(type, input, type, output).window.is_padded()) {
    kernel.multipliers = {Multiplier::reciprocal(kernel.window.taps())};
    kernel.rounding = Rounding::natural;
  }
  const tfl::Range range = tfl::activation_range(pool.activation, *op.output());
  kernel.clamp_to(range.low, range.high, type);
  rewriter.replace(rewriter.add(kernel, {op.input()}, op.output()->type));
}

}  // namespace

Pass lower_pools() {
  return {.name = "lower-pools",
          .summary = "Gives each pool its padding, and each average the reciprocal that divides it",
          .run = for_each<tfl::Pool>(lower)};
}

}  // namespace npuscope::passes
