#pragma once

#include "operators/tosa/options.h"

namespace npuscope::tosa {

// "tosa.reduce_sum" and so on. The axis stays, with a size of 1.
struct Reduce {
  enum class Kind : std::uint8_t { all, any, max, min, product, sum };

  Kind kind = Kind::all;
  std::int32_t axis = 0;
  NanMode nan_mode = NanMode::propagate;  // max and min

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// The axis goes.
struct ArgMax {
  std::int32_t axis = 0;
  NanMode nan_mode = NanMode::propagate;

  [[nodiscard]] std::string_view name() const { return "tosa.argmax"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tosa
