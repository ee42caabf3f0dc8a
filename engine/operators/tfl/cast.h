#pragma once

#include "graph/operation.h"

// Operators that change the element type.
namespace npuscope::tfl {

// Converts stored values as C does, whatever their scale: integers wrap, and reals lose their fraction.
struct Cast {
  DataType from = DataType::f32;  // the tensors' own types decide
  DataType to = DataType::f32;

  [[nodiscard]] std::string_view name() const { return "tfl.cast"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// To float32, from quantised integers or from float16.
struct Dequantize {
  [[nodiscard]] std::string_view name() const { return "tfl.dequantize"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
