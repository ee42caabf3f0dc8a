#pragma once

#include "operators/tfl/options.h"

namespace npuscope::tfl {

// Division, remainder and power of two tensors that broadcast against each other.
struct Division {
  enum class Kind : std::uint8_t { div, floor_div, floor_mod, pow };

  Kind kind = Kind::div;
  Activation activation = Activation::none;  // DIV only

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
