#pragma once

#include "operators/tosa/options.h"

namespace npuscope::tosa {

// (input, weight, bias, input_zp, weight_zp). The bias has one value, or one for each output channel.
// Weights are [OC,KH,KW,IC], [KH,KW,C,M] for depthwise_conv2d, and [OC,KD,KH,KW,IC] for conv3d.
struct Convolution {
  enum class Kind : std::uint8_t { conv2d, depthwise_conv2d, conv3d };

  Kind kind = Kind::conv2d;
  Shape pad;       // top, bottom, left, right; conv3d has the depth's first, here and below
  Shape stride;    // y, x
  Shape dilation;  // y, x
  Accumulator acc_type = Accumulator::i32;
  bool local_bound = false;

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// The operands of conv2d.
struct TransposeConv {
  Shape out_pad;  // top, bottom, left, right; a negative one crops
  Shape stride;
  Accumulator acc_type = Accumulator::i32;
  bool local_bound = false;

  [[nodiscard]] std::string_view name() const { return "tosa.transpose_conv2d"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// (A [N,H,C], B [N,C,W], A_zp, B_zp)
struct MatMul {
  [[nodiscard]] std::string_view name() const { return "tosa.matmul"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tosa
