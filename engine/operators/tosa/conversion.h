#pragma once

#include "operators/tosa/options.h"

namespace npuscope::tosa {

// To the output's declared type.
struct Cast {
  [[nodiscard]] std::string_view name() const { return "tosa.cast"; }
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// (input, multiplier, shift, input_zp, output_zp). The multiplier is i32 if scale32 and otherwise i16, and the shift
// is i8; both have the shape [1], or one value for each index of the last axis if per_channel. An unsigned side may be
// typed u8 or u16, or i8 or i16 whose bits are read as unsigned.
struct Rescale {
  bool scale32 = true;
  RoundingMode rounding_mode = RoundingMode::single_round;
  bool per_channel = false;
  bool input_unsigned = false;
  bool output_unsigned = false;

  [[nodiscard]] std::string_view name() const { return "tosa.rescale"; }
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tosa
