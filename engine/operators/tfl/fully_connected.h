#pragma once

#include "operators/tfl/weighted.h"

namespace npuscope::tfl {

// Inputs: any shape, read as rows of I; weights [O,I]; perhaps a bias.
struct FullyConnected {
  Activation activation = Activation::none;
  bool shuffled_weights = false;
  bool keep_num_dims = false;
  bool asymmetric_quantize_inputs = false;
  DataType bias_type = DataType::f32;

  [[nodiscard]] std::string_view name() const { return "tfl.fully_connected"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  [[nodiscard]] WeightedOperands operands(const Operation& operation) const;
};

}  // namespace npuscope::tfl
