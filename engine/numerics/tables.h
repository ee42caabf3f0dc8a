#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "numerics/multiplier.h"

// Functions of one quantised value, with TFLite's arithmetic.
namespace npuscope {

// real = scale × (stored − zero)
struct Encoding {
  float scale = 1;
  std::int32_t zero = 0;
};

// The largest input that `multiplier` keeps inside a 32-bit number with `integer_bits`.
std::int32_t input_radius(int integer_bits, Multiplier multiplier);

// Inputs have their zero point removed. Outputs are int8, in units of 1/256 from −128, and of 1/128 from 0.
std::int32_t sigmoid8(std::int32_t input, float input_scale);
std::int32_t tanh8(std::int32_t input, float input_scale);

// Takes an int16 input to the units of sigmoid16() and tanh16(), with natural rounding.
Multiplier sigmoid16_input_multiplier(float input_scale, bool for_tanh);

// 513 int16 samples of `function`, one for every 128 inputs, placed to halve the error of interpolating between them.
std::vector<std::int64_t> interpolation_table(const std::function<float(float)>& function, Encoding input,
                                              Encoding output);
std::int32_t interpolate(std::span<const std::int64_t> table, std::int32_t input);
// True if two neighbouring samples differ by more than a 16-bit slope can hold.
bool has_steep_step(std::span<const std::int64_t> table);

}  // namespace npuscope
