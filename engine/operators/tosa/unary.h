#pragma once

#include "operators/tosa/options.h"

namespace npuscope::tosa {

// (input). negate has (input, input_zp, output_zp). Those from ceil on take floats only.
struct Unary {
  enum class Kind : std::uint8_t {
    abs,
    negate,
    bitwise_not,
    clz,
    logical_not,
    ceil,
    floor,
    exp,
    log,
    reciprocal,
    rsqrt,
    sin,
    cos,
    erf,
    sigmoid,
    tanh,
  };

  Kind kind = Kind::abs;

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

struct Clamp {
  double min_val = 0;  // both are values of the input's type
  double max_val = 0;
  NanMode nan_mode = NanMode::propagate;

  [[nodiscard]] std::string_view name() const { return "tosa.clamp"; }
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// (input, table). i8 with i8[256] gives i8. i16 with i16[513] interpolates, and gives i32 with 7 bits of fraction.
struct Table {
  [[nodiscard]] std::string_view name() const { return "tosa.table"; }
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// What a table of 513 samples gives for an i16 value.
std::int64_t interpolate(const std::vector<std::int64_t>& samples, std::int64_t value);

}  // namespace npuscope::tosa
