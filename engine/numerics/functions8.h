#pragma once

#include <cstdint>

// TFLite's fixed-point functions of an 8-bit value. Inputs and results are in steps, without their zero points.
namespace npuscope {

std::int32_t hard_swish8(std::int32_t input, float input_scale, float output_scale);

// `input` is positive.
std::int64_t inverse_sqrt8(std::int32_t input, float input_scale, float output_scale);

}  // namespace npuscope
