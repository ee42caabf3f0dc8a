#pragma once

#include "numerics/multiplier.h"
#include "operators/tosa/options.h"

namespace npuscope::tosa {

// avg_pool2d has (input, input_zp, output_zp), and max_pool2d has (input).
struct Pool {
  enum class Kind : std::uint8_t { avg_pool2d, max_pool2d };

  Kind kind = Kind::avg_pool2d;
  Shape kernel;                             // y, x
  Shape stride;                             // y, x
  Shape pad;                                // top, bottom, left, right
  Accumulator acc_type = Accumulator::i32;  // avg_pool2d
  NanMode nan_mode = NanMode::propagate;    // max_pool2d

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// TOSA's own approximation of 1 / count, slightly too large so that ties go away from zero.
Multiplier reciprocal_of(std::int64_t count);

}  // namespace npuscope::tosa
