#pragma once

#include "graph/operation.h"

namespace npuscope::tfl {

// The index of the first largest, or first smallest, element along the axis that the second input names.
struct ArgExtreme {
  bool smallest = false;
  DataType output_type = DataType::i32;

  [[nodiscard]] std::string_view name() const { return smallest ? "tfl.arg_min" : "tfl.arg_max"; }
  void fields(Fields& field) { field("output_type", output_type); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  [[nodiscard]] std::size_t axis(const Operation& operation) const;
};

}  // namespace npuscope::tfl
