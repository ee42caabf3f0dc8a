#include <cmath>

#include "numerics/functions.h"
#include "operators/tfl/unary.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

using Kind = TosaBuilder::Kind;

// 1 / √value with inverse_sqrt_fraction_bits, for positive values. It follows inverse_square_root().
TensorRef inverse_root(TosaBuilder& build, const TensorRef& value) {
  const auto fixed_product = [&](const TensorRef& a, const TensorRef& b) { return build.product(a, b, 31); };
  const TensorRef spare = build.binary(Kind::sub, build.unary(tosa::Unary::Kind::clz, value), 4);
  const TensorRef fours = build.rounded_shift(spare, build.constant(1));
  const TensorRef raise = build.binary(Kind::mul, build.binary(Kind::sub, fours, 1), 2);
  const TensorRef half_input = build.binary(Kind::logical_left_shift, value, raise);
  // The first step starts from 1, which leaves 3/2 less half of the input.
  const TensorRef eighth = fixed_product(half_input, build.constant(1 << 28));
  TensorRef root = build.binary(Kind::mul, build.binary(Kind::sub, build.constant(3 << 24), eighth), 8);
  for (int step = 1; step < 5; ++step) {
    const TensorRef cube = build.binary(Kind::mul, fixed_product(fixed_product(root, root), root), 64);
    const TensorRef grown = fixed_product(root, build.constant(3 << 27));
    root = build.binary(Kind::mul, build.binary(Kind::sub, grown, fixed_product(half_input, cube)), 8);
  }
  const TensorRef mantissa = fixed_product(root, build.constant(std::llround(std::ldexp(std::sqrt(0.5), 31))));
  return build.rounded_shift(mantissa,
                             build.binary(Kind::sub, build.constant(31 + 11 - inverse_sqrt_fraction_bits), fours));
}

void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* unary = operation.op.as<tfl::Unary>();
  if (unary == nullptr || unary->kind != tfl::Unary::Kind::rsqrt || operation.input()->element() != DataType::i16) {
    return;
  }
  const TensorRef x = build.widened(operation.input());
  const TensorRef root = inverse_root(build, build.binary(Kind::maximum, x, 1));
  const TensorRef result =
      build.to_output(root, {std::ldexp(1, inverse_sqrt_fraction_bits) + 1},
                      inverse_sqrt_multiplier(operation.input()->scale(), operation.output()->scale()));
  const TensorRef highest = build.rewriter().constant(Array::filled(DataType::i16, {}, highest_of(DataType::i16)));
  build.finish(build.select(build.binary(Kind::greater, x, 0), result, highest));
}

}  // namespace

Pass legalise_rsqrt() {
  return {.name = "legalise-rsqrt",
          .summary = "Computes each 16-bit reciprocal square root by Newton-Raphson steps, as TFLite Micro does",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
