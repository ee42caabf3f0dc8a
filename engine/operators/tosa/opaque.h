#pragma once

#include "base/error.h"
#include "base/text.h"
#include "graph/operation.h"
#include "operators/checks.h"

namespace npuscope::tosa {

// An operator of a TOSA file that can only be drawn, or a constant whose values the file does not give.
struct Opaque {
  std::string spelling;  // "tosa.fft2d"
  std::string why;

  [[nodiscard]] std::string_view name() const { return "tosa.opaque"; }
  [[nodiscard]] std::string title() const { return spelling; }
  void fields(Fields& field) {
    field("spelling", spelling);
    field("why", why);
  }
  [[nodiscard]] std::vector<Shape> infer(const Operation& operation) const { return declared_shapes(operation); }
  [[nodiscard]] Array evaluate(const Call& /*call*/) const {
    fail<Unsupported>("it cannot be simulated: {}", printable(why));
  }
};

}  // namespace npuscope::tosa
