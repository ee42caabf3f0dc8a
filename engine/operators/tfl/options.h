#pragma once

#include <array>
#include <string_view>

#include "graph/operation.h"
#include "kernels/window.h"

// Options that several TFLite operators share. Every operator in this folder lists its fields in the order of its
// options table in the file, so that one reader and one writer serve them all.
namespace npuscope::tfl {

enum class Padding : std::uint8_t { same, valid };
inline constexpr auto padding_names = std::to_array<std::string_view>({"same", "valid"});

// The last is an operator of its own, and never an option in a file.
enum class Activation : std::uint8_t { none, relu, relu_n1_to_1, relu6, relu_0_to_1 };
inline constexpr auto activation_names = std::to_array<std::string_view>({"none", "relu", "relu_n1_to_1", "relu6"});

struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;
  bool operator==(const Range&) const = default;
};

// The stored values of an integer `output` that the activation lets through.
Range activation_range(Activation activation, const Tensor& output);

// The call's result: `values` clamped by the activation, with the zero point added first to integers.
Array activated(const Call& call, std::vector<float> values, Activation activation);
Array activated(const Call& call, std::vector<std::int64_t> values, Activation activation);

// With the padding that `padding` means for an axis of `inputs` positions.
kernels::Slide padded_slide(kernels::Slide slide, Padding padding, std::int64_t inputs);

}  // namespace npuscope::tfl
