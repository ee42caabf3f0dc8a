#pragma once

#include "operators/tfl/weighted.h"

namespace npuscope::tfl {

// Inputs: the output's shape, weights [O,H,W,I], a feature map, and perhaps a bias.
// Along each axis, input i and tap t add to output i × stride + t − pad before.
struct TransposeConv {
  Padding padding = Padding::same;
  std::int32_t stride_x = 1;
  std::int32_t stride_y = 1;
  Activation activation = Activation::none;
  DataType bias_type = DataType::f32;

  [[nodiscard]] std::string_view name() const { return "tfl.transpose_conv"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  // That of the convolution which this one transposes.
  [[nodiscard]] kernels::Window window(const Operation& operation) const;
  [[nodiscard]] WeightedOperands operands(const Operation& operation) const;
};

}  // namespace npuscope::tfl
