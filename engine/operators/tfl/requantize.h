#pragma once

#include "numerics/multiplier.h"
#include "operators/tfl/options.h"

namespace npuscope::tfl {

// A change of scale or type, with or without a ReLU's clamp.
struct Requantize {
  enum class Kind : std::uint8_t { quantize, relu, relu_n1_to_1, relu6, relu_0_to_1 };

  Kind kind = Kind::quantize;

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  [[nodiscard]] Multiplier multiplier(const Operation& operation) const;
  [[nodiscard]] Activation activation() const { return static_cast<Activation>(kind); }
};

}  // namespace npuscope::tfl
