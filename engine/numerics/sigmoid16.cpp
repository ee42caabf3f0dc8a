#include "numerics/sigmoid16.h"

#include <array>
#include <cmath>

namespace npuscope {
namespace {

// sigmoid(i / 24) with 16 fraction bits. Some entries are raised by one, which lowers the error of interpolation.
const std::array<std::int64_t, 256>& samples() {
  static const auto table = [] {
    std::array<std::int64_t, 256> values{};
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = std::llround(65536 / (1 + std::exp(-static_cast<double>(i) / 24)));
    }
    for (const int i : {4,  8,  12, 14, 15, 16, 17, 19, 20, 21, 22, 25, 27, 28, 29, 30, 31,  33,  34,  35,  37,  39,
                        40, 41, 43, 44, 45, 46, 49, 50, 54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255}) {
      ++values[i];
    }
    return values;
  }();
  return table;
}

std::int64_t interpolate(std::int64_t input, int fraction_bits, std::int64_t beyond_the_table) {
  const std::int64_t index = std::abs(input) >> fraction_bits;
  if (index > 254) {
    return beyond_the_table;
  }
  const std::int64_t fraction = std::abs(input) - (index << fraction_bits);
  return (samples()[index] << fraction_bits) + fraction * (samples()[index + 1] - samples()[index]);
}

}  // namespace

std::int32_t sigmoid16(std::int64_t input) {
  const std::int64_t upper_half = interpolate(input, 9, 0x7FFF << 10);
  return static_cast<std::int32_t>((input < 0 ? (1 << 25) - upper_half + 511 : upper_half + 512) >> 10);
}

std::int32_t tanh16(std::int64_t input) {
  const std::int64_t magnitude = interpolate(input, 8, 0xFFFF << 8) - (1 << 23);
  return static_cast<std::int32_t>((input < 0 ? 127 - magnitude : magnitude + 128) >> 8);
}

}  // namespace npuscope
