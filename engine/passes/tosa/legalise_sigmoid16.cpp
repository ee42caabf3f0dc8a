#include <algorithm>

#include "numerics/sigmoid16.h"
#include "numerics/tables.h"
#include "operators/tfl/sigmoid.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

using Kind = TosaBuilder::Kind;

constexpr int last_sample = 255;

// sigmoid(i / 24) − 1/2 with 16 fraction bits, at entry 256 + i.
std::vector<std::int64_t> samples() {
  std::vector<std::int64_t> table(513);
  for (int i = 0; i <= 256; ++i) {
    table[256 + i] = tanh16(std::min(i, last_sample) << 8);
  }
  return table;
}

// One table over the input's range would be several steps out, so this follows sigmoid16() and tanh16().
void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* sigmoid = operation.op.as<tfl::Sigmoid>();
  if (sigmoid == nullptr || operation.input()->element() != DataType::i16) {
    return;
  }
  const int fraction_bits = sigmoid->is_tanh ? 8 : 9;
  const Multiplier multiplier = sigmoid16_input_multiplier(operation.input()->scale(), sigmoid->is_tanh);
  const TensorRef stored = build.cast(operation.input(), DataType::i32);
  const TensorRef x = build.as("x = the input, in the table's units", 1.0F / sigmoid16_input_unit)
                          .product(stored, build.constant(multiplier.value), multiplier.shift);
  const TensorRef position =
      build.binary(Kind::minimum, build.unary(tosa::Unary::Kind::abs, x), last_sample << fraction_bits);

  // A table interpolates with 7 fraction bits. The slope to the next position supplies the rest.
  const int extra_bits = fraction_bits - 7;
  const TensorRef coarse = build.binary(Kind::arithmetic_right_shift, position, extra_bits);
  const TensorRef here = build.interpolated(build.cast(coarse, DataType::i16), samples());
  const TensorRef next = build.interpolated(build.cast(build.binary(Kind::add, coarse, 1), DataType::i16), samples());
  const TensorRef rest = build.binary(Kind::bitwise_and, position, (1 << extra_bits) - 1);
  const TensorRef rise = build.product(build.binary(Kind::sub, next, here), rest);
  TensorRef half = build.binary(Kind::add, build.binary(Kind::logical_left_shift, here, extra_bits), rise);
  if (!sigmoid->is_tanh) {
    // From its last sample on, TFLite's sigmoid is one unit lower than that sample.
    const TensorRef is_beyond =
        build.binary(Kind::arithmetic_right_shift, build.binary(Kind::add, position, 1 << fraction_bits), 17);
    half = build.binary(Kind::sub, half, build.binary(Kind::logical_left_shift, is_beyond, fraction_bits));
  }

  // Inverting the bits mirrors the curve, and its rounding, for a negative x.
  const TensorRef mirrored = build.binary(Kind::bitwise_xor, half, build.binary(Kind::arithmetic_right_shift, x, 31));
  const TensorRef whole = sigmoid->is_tanh ? mirrored : build.binary(Kind::add, mirrored, 1 << 24);
  build.finish(build.rescale(whole, 0, Scaling::power_of_two(sigmoid->is_tanh ? -8 : -10), operation.output()->type));
}

}  // namespace

Pass legalise_sigmoid16() {
  return {.name = "legalise-sigmoid16",
          .summary = "Computes each 16-bit sigmoid and tanh from TFLite's own table, with all of its fraction bits",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
