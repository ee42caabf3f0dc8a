#include "numerics/multiplier.h"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <bit>
#include <cmath>

#include "base/error.h"

namespace npuscope {

Multiplier Multiplier::of(double real) {
  require(real >= 0 && real < 0x1p31 - 0.5, "the scales give a multiplier of {}, outside 0 to 2^31", real);
  int exponent = 0;
  std::int64_t fraction = std::llround(std::ldexp(std::frexp(real, &exponent), 31));
  if (fraction == std::int64_t{1} << 31) {
    fraction /= 2;
    ++exponent;
  }
  if (exponent < -31) {
    return {0, 31};
  }
  return {static_cast<std::uint32_t>(fraction), 31 - exponent};
}

Multiplier Multiplier::reciprocal(std::int64_t count) {
  // Slightly too large on purpose, so that ties move away from zero on both sides.
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
  return {static_cast<std::uint32_t>((((std::int64_t{1} << 31) + 1) << bits) / count), 31 + bits};
}

Multiplier Multiplier::reduced_to_15_bits() const {
  require(shift >= 16, "the multiplier {} is too large for a 64-bit accumulator", real());
  return {std::min<std::uint32_t>((value + 0x8000) >> 16, 0x7FFF), shift - 16};
}

double Multiplier::real() const { return std::ldexp(value, -shift); }

std::int32_t scale_as_tflite(std::int32_t value, Multiplier multiplier) {
  const std::int32_t raised = value << std::max(31 - multiplier.shift, 0);
  return gemmlowp::RoundingDivideByPOT(
      gemmlowp::SaturatingRoundingDoublingHighMul(raised, static_cast<std::int32_t>(multiplier.value)),
      std::max(multiplier.shift - 31, 0));
}

}  // namespace npuscope
