#pragma once

#include "operators/tosa/options.h"

namespace npuscope::tosa {

// (values [N,K,C], indices [N,W])
struct Gather {
  [[nodiscard]] std::string_view name() const { return "tosa.gather"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// (values_in [N,K,C], indices [N,W], input [N,W,C])
struct Scatter {
  [[nodiscard]] std::string_view name() const { return "tosa.scatter"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tosa
