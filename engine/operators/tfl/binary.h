#pragma once

#include "numerics/multiplier.h"
#include "operators/tfl/options.h"

namespace npuscope::tfl {

// Arithmetic on two tensors that broadcast against each other.
struct Binary {
  enum class Kind : std::uint8_t { add, sub, mul, maximum, minimum, squared_difference, prelu };

  Kind kind = Kind::add;
  Activation activation = Activation::none;  // add, sub and mul
  bool pot_scale_int16 = true;

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Before quantised values are added or subtracted, each is raised by `headroom` bits and brought to a common scale.
struct SumScaling {
  int headroom = 0;
  Multiplier first;
  Multiplier second;
  Multiplier output;
};

// For add, sub and squared_difference.
SumScaling sum_scaling(const Operation& operation);
// For mul, and for the negative side of prelu.
Multiplier product_scaling(const Operation& operation);
Multiplier prelu_positive_scaling(const Operation& prelu);

}  // namespace npuscope::tfl
