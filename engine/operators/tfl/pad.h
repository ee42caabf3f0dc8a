#pragma once

#include "operators/view/views.h"

namespace npuscope::tfl {

// Inputs: a tensor, the amounts before and after each axis, and for PADV2 the value.
struct Pad {
  bool takes_value = false;

  [[nodiscard]] std::string_view name() const { return takes_value ? "tfl.padv2" : "tfl.pad"; }
  [[nodiscard]] Shape infer(const Operation& operation) const { return as_view(operation).infer(operation); }
  [[nodiscard]] Array evaluate(const Call& call) const { return as_view(call.operation).evaluate(call); }

  [[nodiscard]] view::Pad as_view(const Operation& operation) const;
};

}  // namespace npuscope::tfl
