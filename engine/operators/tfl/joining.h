#pragma once

#include "operators/tfl/options.h"

namespace npuscope::tfl {

struct Concatenation {
  std::int32_t axis = 0;
  Activation activation = Activation::none;

  [[nodiscard]] std::string_view name() const { return "tfl.concatenation"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// What each stored value of a concatenation's input becomes. Empty where it is copied: only uint8 is ever rescaled.
std::vector<std::int64_t> concatenation_table(const Tensor& input, const Tensor& output);

// Stacks its inputs along a new axis.
struct Pack {
  std::int32_t count = 0;
  std::int32_t axis = 0;

  [[nodiscard]] std::string_view name() const { return "tfl.pack"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  [[nodiscard]] std::size_t new_axis(const Operation& operation) const {
    return resolve_axis(axis, operation.input()->rank() + 1);
  }
};

}  // namespace npuscope::tfl
