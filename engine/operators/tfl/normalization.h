#pragma once

#include "operators/tfl/options.h"

// Operators that scale or shift each row of the last axis by something computed from the whole row.
namespace npuscope::tfl {

struct LogSoftmax {
  [[nodiscard]] std::string_view name() const { return "tfl.log_softmax"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

struct L2Normalization {
  Activation activation = Activation::none;

  [[nodiscard]] std::string_view name() const { return "tfl.l2_normalization"; }
  void fields(Fields& field) { field("activation", activation, activation_names); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
