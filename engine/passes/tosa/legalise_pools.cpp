#include <algorithm>

#include "operators/tfl/pool.h"
#include "operators/tosa/pool.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"
#include "passes/tosa/windows.h"

namespace npuscope::passes {
namespace {

void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* pool = operation.op.as<tfl::Pool>();
  if (pool == nullptr) {
    return;
  }
  require_quantized(*operation.input());
  const TensorType output = signed_type(operation.output()->type);
  const FittedWindow window =
      fitted_window(build.rewriter(), build.signed_form(operation.input()), pool->window(operation));
  Tensors inputs{window.input};
  Promise promise;
  if (pool->average) {
    // TFLite rounds ties away from a stored zero, not a real one.
    const TensorRef zero = build.list(output.element, {operation.input()->element() == DataType::u8 ? -128 : 0});
    inputs.insert(inputs.end(), 2, zero);
    const Shape& shape = window.input->shape();
    const std::int64_t count = std::min(window.kernel[0], shape[1]) * std::min(window.kernel[1], shape[2]);
    if (count << 8 * size_of(output.element) >= 1 << 29) {
      promise = Promise::within(1, fmt::format("TOSA divides by {} with a reciprocal of 30 bits", count));
    }
  }
  const tosa::Pool op{pool->average ? tosa::Pool::Kind::avg_pool2d : tosa::Pool::Kind::max_pool2d, window.kernel,
                      window.stride, window.pad};
  build.finish(build.activated(build.add(op, inputs, output), pool->activation), promise);
}

}  // namespace

Pass legalise_pools() {
  return {.name = "legalise-pools",
          .summary = "Makes each pool TOSA's own, with a clamp for its activation",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
