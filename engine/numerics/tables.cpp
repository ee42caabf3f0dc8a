#include "numerics/tables.h"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <cmath>
#include <utility>

#include "base/error.h"
#include "numerics/sigmoid16.h"

namespace npuscope {
namespace {

constexpr int activation_integer_bits = 4;
using ActivationInput = gemmlowp::FixedPoint<std::int32_t, activation_integer_bits>;

template <class Function>
std::int32_t saturating_activation(std::int32_t input, float input_scale, const Function& function) {
  const Multiplier multiplier =
      Multiplier::of(std::min(std::ldexp(double{input_scale}, 31 - activation_integer_bits), 0x1p31 - 1));
  const std::int32_t radius = input_radius(activation_integer_bits, multiplier);
  if (std::abs(input) >= radius) {
    return input <= -radius ? -128 : 127;
  }
  return std::clamp(function(ActivationInput::FromRaw(scale_as_tflite(input, multiplier))), -128, 127);
}

}  // namespace

std::int32_t input_radius(int integer_bits, Multiplier multiplier) {
  const double radius = std::ldexp((1 << integer_bits) - 1, multiplier.shift - integer_bits);
  return static_cast<std::int32_t>(std::min(radius, 0x1p31 - 1));
}

std::int32_t sigmoid8(std::int32_t input, float input_scale) {
  return saturating_activation(input, input_scale, [](ActivationInput x) {
    return gemmlowp::RoundingDivideByPOT(gemmlowp::logistic(x).raw(), 31 - 8) - 128;
  });
}

std::int32_t tanh8(std::int32_t input, float input_scale) {
  return saturating_activation(input, input_scale, [](ActivationInput x) {
    return gemmlowp::RoundingDivideByPOT(gemmlowp::tanh(x).raw(), 31 - 7);
  });
}

Multiplier sigmoid16_input_multiplier(float input_scale, bool for_tanh) {
  // TFLite takes a scale this close to 2^-12 (for tanh, also to 2^-11) to be that power of two.
  const float logarithm = std::log2(input_scale);
  const int exponent = static_cast<int>(std::round(logarithm));
  if (std::abs(logarithm - static_cast<float>(exponent)) < 1e-3F &&
      (exponent == -12 || (for_tanh && exponent == -11))) {
    return {3U << (exponent + 12), 0};
  }
  const double real = double{input_scale} * sigmoid16_input_unit;
  require(real < 32768, "the input scale {} is too large for a 16-bit sigmoid or tanh", input_scale);
  int shift = 0;
  while (shift <= 30 && std::ldexp(real, shift) <= 32767.0 / 2) {
    ++shift;
  }
  return {static_cast<std::uint32_t>(std::ldexp(real, shift)), shift};
}

std::vector<std::int64_t> interpolation_table(const std::function<float(float)>& function, Encoding input,
                                              Encoding output) {
  // In float throughout: a double would round some samples the other way from TFLite's.
  const auto real = [](Encoding encoding, int stored) {
    return encoding.scale * static_cast<float>(stored - encoding.zero);
  };
  const float first = real(input, -32768);
  const float last = real(input, 32767);
  const float interval = (last - first) / 512;
  const float steps_per_unit = 65536 / (real(output, 32767) - real(output, -32768));
  const auto steps_at = [&](float x) { return function(x) * steps_per_unit; };
  const auto saturated = [](float steps) {
    return static_cast<std::int64_t>(std::fmin(std::fmax(steps, -32768.0F), 32767.0F));
  };

  std::vector<std::int64_t> table;
  for (int i = 0; i < 512; ++i) {
    const float left = first + static_cast<float>(i) * interval;
    const float sample = std::round(steps_at(left));
    const float chord_middle = std::round((steps_at(first + static_cast<float>(i + 1) * interval) + sample) / 2);
    const float sag = chord_middle - std::round(steps_at(left + interval / 2));
    table.push_back(saturated(std::isfinite(sag) ? sample - std::round(sag / 2) : sample));
  }
  table.push_back(saturated(std::round(steps_at(last))));
  return table;
}

std::int32_t interpolate(std::span<const std::int64_t> table, std::int32_t input) {
  const std::int64_t base = table[256 + (input >> 7)];
  const auto slope = static_cast<std::int16_t>(table[257 + (input >> 7)] - base);
  return static_cast<std::int16_t>(base + ((slope * (input & 127) + 64) >> 7));
}

bool has_steep_step(std::span<const std::int64_t> table) {
  const auto is_steep = [](std::int64_t a, std::int64_t b) { return !std::in_range<std::int16_t>(b - a); };
  return std::ranges::adjacent_find(table, is_steep) != table.end();
}

}  // namespace npuscope
