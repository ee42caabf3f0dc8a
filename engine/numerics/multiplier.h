#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace npuscope {

// The real number value × 2^-shift.
struct Multiplier {
  std::uint32_t value = 1;
  int shift = 0;

  // Rounded to 31 bits, as TFLite does. Zero below 2^-32. Throws for a negative real, or one from 2^31 up.
  static Multiplier of(double real);
  // Divides a sum of `count` 8- or 16-bit values, rounding ties away from zero.
  static Multiplier reciprocal(std::int64_t count);

  // Cut to 15 bits, as TFLite does before it scales a 64-bit accumulator.
  [[nodiscard]] Multiplier reduced_to_15_bits() const;
  [[nodiscard]] double real() const;
  bool operator==(const Multiplier&) const = default;
};

// Numbered as in the NPU's registers.
enum class Rounding : std::uint8_t {
  twice,     // at bit 31 with ties up, then at the shift with ties away from zero
  truncate,  // towards zero
  natural,   // once, with ties up
};

// value × multiplier as the NPU and TOSA compute it, from the exact product. Saturates at 64 bits.
inline std::int64_t scale(std::int64_t value, Multiplier multiplier, Rounding rounding) {
  __extension__ using Wide = __int128;
  Wide product = static_cast<Wide>(value) * multiplier.value;
  const Wide unit = Wide{1} << multiplier.shift;
  if (rounding == Rounding::truncate) {
    product += product < 0 ? unit - 1 : 0;
  } else {
    if (rounding == Rounding::twice && multiplier.shift > 31) {
      product += product >= 0 ? 1 << 30 : -(1 << 30);
    }
    product += unit >> 1;
  }
  using Limits = std::numeric_limits<std::int64_t>;
  return static_cast<std::int64_t>(std::clamp<Wide>(product >> multiplier.shift, Limits::min(), Limits::max()));
}

// value × multiplier as TFLite's reference kernels compute it, in 32-bit steps.
std::int32_t scale_as_tflite(std::int32_t value, Multiplier multiplier);

}  // namespace npuscope
