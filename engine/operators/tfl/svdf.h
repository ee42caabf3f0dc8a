#pragma once

#include "operators/tfl/options.h"

namespace npuscope::tfl {

// F filters, each of which remembers its last M features; `rank` of them add up to one output.
// Inputs: [batch,I]; feature weights [F,I]; time weights [F,M]; perhaps a bias; the memory [batch,F×M].
// Outputs: [batch,F/rank], then the new memory.
struct Svdf {
  std::int32_t rank = 1;
  Activation activation = Activation::none;
  bool asymmetric_quantize_inputs = false;

  [[nodiscard]] std::string_view name() const { return "tfl.svdf"; }
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.state_inputs = {4}}; }
  [[nodiscard]] std::vector<Shape> infer(const Operation& operation) const;
  [[nodiscard]] std::vector<Array> evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
