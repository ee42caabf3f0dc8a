#pragma once

#include <cstdint>

namespace npuscope {

// The 16-bit sigmoid and tanh of TFLite, which the NPU has built in.
// The input counts in units of 1/12288, and the result has 15 fraction bits.
inline constexpr int sigmoid16_input_unit = 12288;
std::int32_t sigmoid16(std::int64_t input);
std::int32_t tanh16(std::int64_t input);

}  // namespace npuscope
