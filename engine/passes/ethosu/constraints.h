#pragma once

#include <optional>

#include "graph/operation.h"

namespace npuscope::passes {

inline constexpr int longest_stride = 3;
inline constexpr int widest_dilation = 2;
inline constexpr int tallest_convolution = 64;
inline constexpr int largest_convolution = 4096;
inline constexpr int tallest_pool = 256;
inline constexpr int widest_padding = 127;
inline constexpr int largest_padded_average = 8;

// The first of the hardware's rules that an npu or view operation breaks.
std::optional<Refusal> broken_constraint(const Operation& operation);

Refusal empty_tensor();

}  // namespace npuscope::passes
