#pragma once

#include <array>

#include "graph/operation.h"

// The operators of TOSA 1.0. Operands come in the specification's order and attributes have its names. A zero point,
// multiplier, shift or table is an input tensor, and a shape is a constant list of integers. Scales and zero points in
// a tensor's type are annotations, which no operator reads.
namespace npuscope::tosa {

// Each choice is spelled as in the specification, in lower case.
enum class Accumulator : std::uint8_t { i32, i48, f16, f32 };
inline constexpr auto accumulator_names = std::to_array<std::string_view>({"i32", "i48", "f16", "f32"});

enum class NanMode : std::uint8_t { propagate, ignore };
inline constexpr auto nan_mode_names = std::to_array<std::string_view>({"propagate", "ignore"});

enum class RoundingMode : std::uint8_t { single_round, inexact_round, double_round };
inline constexpr auto rounding_mode_names =
    std::to_array<std::string_view>({"single_round", "inexact_round", "double_round"});

enum class ResizeMode : std::uint8_t { nearest_neighbor, bilinear };
inline constexpr auto resize_mode_names = std::to_array<std::string_view>({"nearest_neighbor", "bilinear"});

}  // namespace npuscope::tosa
