#pragma once

#include "numerics/multiplier.h"
#include "operators/tfl/options.h"

namespace npuscope::tfl {

// Arithmetic on two tensors that broadcast against each other.
struct Binary {
  enum class Kind : std::uint8_t { add, sub, mul };

  Kind kind = Kind::add;
  Activation activation = Activation::none;
  bool pot_scale_int16 = true;

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Before quantised values are added, each is raised by `headroom` bits and brought to a common scale.
struct SumScaling {
  int headroom = 0;
  Multiplier first;
  Multiplier second;
  Multiplier output;
};

SumScaling sum_scaling(const Operation& add_or_sub);
Multiplier product_scaling(const Operation& mul);

}  // namespace npuscope::tfl
