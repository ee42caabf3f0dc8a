#pragma once

#include "graph/operation.h"

namespace npuscope::tfl {

// Along the last axis.
struct Softmax {
  float beta = 1;

  [[nodiscard]] std::string_view name() const { return "tfl.softmax"; }
  void fields(Fields& field) { field("beta", beta); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
