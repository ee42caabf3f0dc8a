#pragma once

#include "graph/operation.h"

// Sums and products of many values, which stay on the CPU.
namespace npuscope::tfl {

// The sum of any number of tensors of one type.
struct AddN {
  [[nodiscard]] std::string_view name() const { return "tfl.add_n"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Inputs: a tensor, and the axes to reduce. `all` is the product of booleans, and `any` its opposite.
struct Product {
  enum class Kind : std::uint8_t { numbers, all, any };

  Kind kind = Kind::numbers;
  bool keep_dims = false;

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field) { field("keep_dims", keep_dims); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
