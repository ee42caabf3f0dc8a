#pragma once

#include "operators/tosa/options.h"

namespace npuscope::tosa {

// (input1, input2), of equal rank, which broadcast. mul has a third operand: shift, i8[1].
struct Binary {
  enum class Kind : std::uint8_t {
    add,
    sub,
    mul,
    intdiv,
    maximum,
    minimum,
    pow,
    arithmetic_right_shift,
    logical_left_shift,
    logical_right_shift,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    logical_and,
    logical_or,
    logical_xor,
    equal,
    greater,
    greater_equal,
  };

  Kind kind = Kind::add;
  bool round = false;                     // arithmetic_right_shift
  NanMode nan_mode = NanMode::propagate;  // maximum and minimum

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// (condition, where true, where false), which broadcast.
struct Select {
  [[nodiscard]] std::string_view name() const { return "tosa.select"; }
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tosa
