#pragma once

#include "graph/operation.h"
#include "numerics/multiplier.h"

namespace npuscope::tfl {

// Inputs: a tensor, and the axes to reduce.
struct Reduce {
  enum class Kind : std::uint8_t { mean, sum, max, min };

  Kind kind = Kind::mean;
  bool keep_dims = false;

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field) { field("keep_dims", keep_dims); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  // The input's shape with 1 on each reduced axis.
  [[nodiscard]] Shape kept_shape(const Operation& operation) const;
  // The same without those axes, unless they are to be kept.
  [[nodiscard]] Shape result_shape(const Operation& operation) const;
  // From a quantised sum to output steps; for a mean, the division is part of it.
  [[nodiscard]] Multiplier sum_multiplier(const Operation& operation) const;
};

}  // namespace npuscope::tfl
