#pragma once

#include "graph/operation.h"
#include "numerics/multiplier.h"

namespace npuscope::tfl {

// A function of each element.
struct Unary {
  // Those from `sqrt` on are known only in float.
  enum class Kind : std::uint8_t {
    abs,
    neg,
    leaky_relu,
    hard_swish,
    elu,
    gelu,
    exp,
    log,
    rsqrt,
    sqrt,
    square,
    sin,
    cos,
    floor,
    ceil,
    round,
  };

  Kind kind = Kind::abs;
  float alpha = 0;           // leaky_relu
  bool approximate = false;  // gelu

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  // abs, neg and leaky_relu are a line on each side of zero. These are the magnitudes of the two slopes, in steps.
  [[nodiscard]] Multiplier positive_slope(const Operation& operation) const;
  [[nodiscard]] Multiplier negative_slope(const Operation& operation) const;
  // What the 16-bit exp and log interpolate.
  [[nodiscard]] std::vector<std::int64_t> table16(const Operation& operation) const;
};

}  // namespace npuscope::tfl
