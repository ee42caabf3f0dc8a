#pragma once

#include "operators/view/views.h"

namespace npuscope::tfl {

struct Transpose {
  [[nodiscard]] std::string_view name() const { return "tfl.transpose"; }
  [[nodiscard]] Shape infer(const Operation& operation) const { return as_view(operation).infer(operation); }
  [[nodiscard]] Array evaluate(const Call& call) const { return as_view(call.operation).evaluate(call); }

  [[nodiscard]] view::Transpose as_view(const Operation& operation) const {
    Shape order = operation.constant_input(1);
    for (std::int64_t& axis : order) {
      axis = static_cast<std::int64_t>(resolve_axis(axis, operation.input()->rank()));
    }
    return {order};
  }
};

}  // namespace npuscope::tfl
