#include <array>
#include <cmath>

#include "operators/tfl/binary.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

using Kind = TosaBuilder::Kind;
using Source = tfl::Binary::Kind;

TensorRef combined(TosaBuilder& build, Source kind, const TensorRef& a, const TensorRef& b) {
  constexpr std::array kinds{Kind::add, Kind::sub, Kind::mul, Kind::maximum, Kind::minimum, Kind::sub};
  const TensorRef result = build.binary(kinds.at(static_cast<std::size_t>(kind)), a, b);
  return kind == Source::squared_difference ? build.product(result, result) : result;
}

TensorRef on_common_scale(TosaBuilder& build, const TensorRef& input, int headroom, Multiplier multiplier) {
  if (multiplier.real() == 0.5 && headroom > 0) {
    return build.widened(input, headroom - 1);
  }
  return build.rescale(build.widened(input, headroom), 0, multiplier, {DataType::i32});
}

TensorRef quantized(TosaBuilder& build, const Operation& operation, Source kind) {
  if (kind == Source::maximum || kind == Source::minimum) {
    // TFLite compares the stored values, whatever their scales.
    const auto stored = [&](std::size_t input) {
      return build.rescale(build.signed_form(operation.input(input)), 0, Scaling::power_of_two(0), {DataType::i32});
    };
    const TensorRef first = stored(0);
    return build.rescale(combined(build, kind, first, stored(1)), 0, Scaling::power_of_two(0),
                         signed_type(operation.output()->type));
  }
  const double first_reach = reach_of(*operation.input(0));
  const double second_reach = reach_of(*operation.input(1));
  if (kind == Source::mul) {
    const TensorRef first = build.widened(operation.input(0));
    return build.to_output(build.product(first, build.widened(operation.input(1))), {first_reach * second_reach},
                           tfl::product_scaling(operation));
  }
  const tfl::SumScaling scaling = tfl::sum_scaling(operation);
  const TensorRef first = on_common_scale(build, operation.input(0), scaling.headroom, scaling.first);
  const TensorRef second = on_common_scale(build, operation.input(1), scaling.headroom, scaling.second);
  // Each operand is rounded, by less than 1.
  const double reach =
      std::ldexp(first_reach * scaling.first.real() + second_reach * scaling.second.real(), scaling.headroom) + 2;
  return build.to_output(combined(build, kind, first, second),
                         {kind == Source::squared_difference ? reach * reach : reach}, scaling.output);
}

void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* binary = operation.op.as<tfl::Binary>();
  if (binary == nullptr || binary->kind == Source::prelu) {
    return;
  }
  const DataType type = operation.input()->element();
  if (type == DataType::i32 || type == DataType::f32) {
    build.finish(
        build.activated(combined(build, binary->kind, operation.input(0), operation.input(1)), binary->activation));
    return;
  }
  require_quantized(*operation.input());
  build.finish(build.activated(quantized(build, operation, binary->kind), binary->activation));
}

}  // namespace

Pass legalise_arithmetic() {
  return {.name = "legalise-arithmetic",
          .summary = "Computes add, sub, mul, maximum, minimum and squared difference in 32 bits, between rescales",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
