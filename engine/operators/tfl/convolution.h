#pragma once

#include "operators/tfl/weighted.h"

namespace npuscope::tfl {

// Inputs: [N,H,W,C], weights, and perhaps a bias. Weights are [O,H,W,C / groups], or [1,H,W,O] if depthwise.
struct Convolution {
  bool depthwise = false;
  Padding padding = Padding::same;
  std::int32_t stride_x = 1;
  std::int32_t stride_y = 1;
  std::int32_t depth_multiplier = 0;  // redundant: the shapes decide
  Activation activation = Activation::none;
  std::int32_t dilation_x = 1;
  std::int32_t dilation_y = 1;
  DataType bias_type = DataType::f32;

  [[nodiscard]] std::string_view name() const { return depthwise ? "tfl.depthwise_conv_2d" : "tfl.conv_2d"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  [[nodiscard]] kernels::Window window(const Operation& operation) const;
  [[nodiscard]] WeightedOperands operands(const Operation& operation) const;
};

}  // namespace npuscope::tfl
