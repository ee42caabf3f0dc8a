#pragma once

#include "graph/operation.h"

namespace npuscope::tfl {

// The logistic function or tanh.
struct Sigmoid {
  bool is_tanh = false;

  [[nodiscard]] std::string_view name() const { return is_tanh ? "tfl.tanh" : "tfl.logistic"; }
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
