#include "numerics/functions.h"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <cmath>

#include "base/error.h"
#include "numerics/multiplier.h"
#include "numerics/normalization.h"

namespace npuscope {
namespace {

std::int64_t saturated16(std::int64_t value) { return std::clamp<std::int64_t>(value, -32768, 32767); }

// value × the multiplier's mantissa, cut to 15 bits; its exponent is left to the caller.
std::int64_t times_mantissa(std::int64_t value, Multiplier multiplier) {
  return scale(value, {std::min<std::uint32_t>((multiplier.value + 0x8000) >> 16, 0x7FFF), 15}, Rounding::natural);
}

std::int32_t shifted_right(std::int64_t value, int bits) {
  return gemmlowp::RoundingDivideByPOT(static_cast<std::int32_t>(value), bits);
}

}  // namespace

std::int32_t hard_swish8(std::int32_t input, float input_scale, float output_scale) {
  // x × gate, in 16-bit steps. The gate is x / 3 held to −1…1, then moved to 0…1.
  const std::int64_t fine = input * 128;
  const float fine_scale = input_scale / 128;
  const Multiplier to_output = Multiplier::of(fine_scale / output_scale);
  const Multiplier to_gate = Multiplier::of(fine_scale / (3.0F / 32768));
  require(to_output.shift >= 31, "its input scale is over 128 times its output scale");

  // The last doubling comes after the product, so that only a gate that is really out of range saturates.
  const int exponent = 31 - to_gate.shift;
  const std::int64_t third = exponent > 0
                                 ? saturated16(2 * times_mantissa(saturated16(fine << (exponent - 1)), to_gate))
                                 : shifted_right(times_mantissa(fine, to_gate), -exponent);
  const std::int64_t gate = (third + 32768) >> 1;
  return shifted_right(gate * times_mantissa(fine, to_output) / 32768, to_output.shift - 31);
}

Multiplier inverse_sqrt_multiplier(float input_scale, float output_scale) {
  return Multiplier::of(std::ldexp(1 / (std::sqrt(double{input_scale}) * output_scale), -inverse_sqrt_fraction_bits));
}

std::int64_t inverse_sqrt(std::int32_t input, float input_scale, float output_scale) {
  const Multiplier root = inverse_square_root(input);
  const std::int64_t inverse_root = scale(1, {root.value, root.shift - inverse_sqrt_fraction_bits}, Rounding::twice);
  return scale(inverse_root, inverse_sqrt_multiplier(input_scale, output_scale), Rounding::twice);
}

}  // namespace npuscope
