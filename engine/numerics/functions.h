#pragma once

#include <cstdint>

#include "numerics/multiplier.h"

// TFLite's fixed-point functions of one value. Inputs and results are in steps, without their zero points.
namespace npuscope {

std::int32_t hard_swish8(std::int32_t input, float input_scale, float output_scale);

inline constexpr int inverse_sqrt_fraction_bits = 20;

// From 1 / √input, with inverse_sqrt_fraction_bits, to output steps.
Multiplier inverse_sqrt_multiplier(float input_scale, float output_scale);
// `input` is positive, and has at most 16 bits.
std::int64_t inverse_sqrt(std::int32_t input, float input_scale, float output_scale);

}  // namespace npuscope
