#include "numerics/normalization.h"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "numerics/tables.h"

namespace npuscope {
namespace {

template <int IntegerBits>
using Fixed = gemmlowp::FixedPoint<std::int32_t, IntegerBits>;

Fixed<0> fraction(double real) { return Fixed<0>::FromRaw(static_cast<std::int32_t>(std::llround(real * 0x1p31))); }

// How far a value can be shifted left without overflow.
int headroom_of(std::int32_t value) {
  return std::countl_zero(static_cast<std::uint32_t>(value < 0 ? ~value : value)) - 1;
}

std::int32_t raised(std::int32_t positive, int bits) {
  return static_cast<std::int32_t>(std::min<std::int64_t>(std::int64_t{positive} << bits, INT32_MAX));
}

// The natural logarithm of a value from 1 up. The value is taken by half octaves to r, near 2^-1/4, where a ratio of
// two polynomials gives the rest.
Fixed<5> logarithm(Fixed<12> value) {
  const Fixed<0> root_half = fraction(std::sqrt(0.5));
  const int headroom = headroom_of(value.raw());
  const int lowered_headroom = headroom_of((Fixed<0>::FromRaw(value.raw()) * root_half).raw());
  const std::int32_t by_half_octaves = raised((Fixed<0>::FromRaw(value.raw() << headroom) * root_half).raw(), 1);
  const auto r = Fixed<0>::FromRaw(std::min(by_half_octaves, raised(value.raw(), lowered_headroom)));
  const int quarter_octaves = std::max(45 - 4 * headroom, 47 - 4 * lowered_headroom);

  const double root = std::sqrt(std::numbers::sqrt2);
  const Fixed<0> centre = fraction(1 / root);
  const Fixed<0> mean = gemmlowp::RoundingHalfSum(r, centre);
  const Fixed<0> d = (r - centre) + (r - centre);
  const Fixed<0> numerator = d * r + d * (d * d) * fraction(root * 11 / 240);
  const Fixed<0> denominator_less_one =
      mean * (fraction(2 / root - root) + d + fraction(root / 20) * (d * d)) + fraction(root / 4) * d;
  const Fixed<6> whole = Fixed<6>::FromRaw(quarter_octaves << 23) * fraction(std::numbers::ln2);
  return gemmlowp::Rescale<5>(whole + gemmlowp::Rescale<6>(numerator) *
                                          gemmlowp::one_over_one_plus_x_for_x_in_0_1(denominator_less_one));
}

}  // namespace

// Five Newton-Raphson steps on the value scaled by a power of four to lie from 1/4 up to 1.
Multiplier inverse_square_root(std::int32_t value) {
  if (value <= 1) {
    return {INT32_MAX, 31};
  }
  const int pairs = headroom_of(value) / 2 - 1;
  const std::int32_t scaled = pairs < 0 ? value / 4 : value << 2 * pairs;
  const Fixed<3> half = gemmlowp::SaturatingRoundingMultiplyByPOT<-1>(Fixed<3>::FromRaw(scaled / 2));
  Fixed<3> root = Fixed<3>::One();
  for (int step = 0; step < 5; ++step) {
    const Fixed<3> cube = gemmlowp::Rescale<3>(root * root * root);
    root = gemmlowp::Rescale<3>(Fixed<3>::FromRaw(3 << 27) * root - half * cube);
  }
  return {static_cast<std::uint32_t>((root * fraction(std::sqrt(0.5))).raw()), 42 - pairs};
}

std::int64_t scaled_quotient(std::int32_t dividend, std::int32_t divisor, Multiplier multiplier) {
  if (divisor < 0) {
    return scaled_quotient(-dividend, -divisor, multiplier);
  }
  // divisor = (1 + excess) × 2^exponent
  const int exponent = 30 - headroom_of(divisor);
  const auto excess = Fixed<0>::FromRaw((divisor - (1 << exponent)) << (31 - exponent));
  const int headroom = headroom_of(dividend);
  const Fixed<0> quotient =
      Fixed<0>::FromRaw(dividend << headroom) * gemmlowp::one_over_one_plus_x_for_x_in_0_1(excess);
  return scale(quotient.raw(), {multiplier.value, multiplier.shift + exponent + headroom}, Rounding::twice);
}

void l2_normalize8(std::span<std::int32_t> row) {
  const std::int64_t squares = std::inner_product(row.begin(), row.end(), row.begin(), std::int64_t{0});
  require<ExecutionFault>(squares <= INT32_MAX, "the squares of a row overflow TFLite's accumulator");
  Multiplier multiplier = inverse_square_root(static_cast<std::int32_t>(squares));
  multiplier.shift -= 7;
  for (std::int32_t& value : row) {
    value = static_cast<std::int32_t>(std::clamp<std::int64_t>(scale(value, multiplier, Rounding::twice), -128, 127));
  }
}

void log_softmax8(std::span<std::int32_t> row, std::span<const std::int64_t> exp_table, float input_scale) {
  const std::int32_t largest = std::ranges::max(row);
  std::int64_t sum = 0;
  for (const std::int32_t value : row) {
    sum += scale(exp_table[255 - (largest - value)], {1, 12}, Rounding::natural);
  }
  require<ExecutionFault>(sum <= INT32_MAX,
                          "the exponentials of a row sum to 4096 or more, which overflows TFLite's accumulator");
  const std::int64_t log_sum = logarithm(Fixed<12>::FromRaw(static_cast<std::int32_t>(sum))).raw();

  // Both terms have 26 fraction bits, and the result has 4.
  const Multiplier to_fixed = Multiplier::of(std::min(input_scale * 0x1p26, 0x1p31 - 1));
  const std::int32_t radius = input_radius(5, to_fixed);
  for (std::int32_t& value : row) {
    const std::int64_t below_zero = log_sum - scale(value - largest, to_fixed, Rounding::twice);
    const std::int64_t steps = largest - value > radius ? 255 : scale(below_zero, {1, 22}, Rounding::natural);
    value = static_cast<std::int32_t>(127 - std::clamp<std::int64_t>(steps, 0, 255));
  }
}

}  // namespace npuscope
