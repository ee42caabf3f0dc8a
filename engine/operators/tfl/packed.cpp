#include "operators/tfl/packed.h"

#include "operators/centred.h"
#include "operators/prepared.h"

namespace npuscope::tfl {

kernels::Finish finish_for(const Tensor& output, Activation activation, Multiplier multiplier) {
  const Range range = activation_range(activation, output);
  return {output.element(), output.zero(), range.low, range.high, Rounding::twice, {multiplier}};
}

std::optional<Array> packed_weighted(const Call& call, kernels::Filter::Kind kind, const kernels::Geometry& geometry,
                                     const WeightedOperands& operands, Activation activation) {
  const bool is_constant = operands.weights->constant && (!operands.bias || operands.bias->constant);
  const auto packed = prepared(call, is_constant, [&] {
    Requantization scaling = requantization(operands);
    kernels::Finish finish = finish_for(call.output(), activation);
    finish.rounding = scaling.rounding;
    finish.multipliers = std::move(scaling.multipliers);
    if (call.has(2)) {
      finish.biases = call.value(2).as<std::int64_t>();
    }
    const std::vector<std::int16_t> weights = centred<std::int16_t>(call.value(1), scaling.weight_zero);
    return kernels::PackedFilter::make({kind, geometry.window, call.input().element(), call.input().zero(),
                                        geometry.input.depth, geometry.output.depth, weights},
                                       std::move(finish));
  });
  return *packed ? (*packed)->run(call.value(), geometry, call.output().shape()) : std::nullopt;
}

std::optional<Array> packed_elementwise(const Call& call,
                                        const std::function<std::optional<kernels::PackedElementwise>()>& make) {
  const auto packed = prepared(call, true, make);
  if (!*packed) {
    return std::nullopt;
  }
  return (*packed)->run(call.value(), call.value(call.has(1) ? 1 : 0), call.output().shape());
}

}  // namespace npuscope::tfl
