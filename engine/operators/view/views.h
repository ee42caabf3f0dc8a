#pragma once

#include <array>

#include "graph/operation.h"

// Operators that only rearrange stored values. Planning storage makes each an alias, or a visible copy.
namespace npuscope::view {

// To the output's declared shape.
struct Reshape {
  [[nodiscard]] std::string_view name() const { return "view.reshape"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// On each axis, `size` elements from `begin`, `step` apart. A step may be negative.
struct Slice {
  Shape begin;
  Shape size;
  Shape step;

  [[nodiscard]] std::string_view name() const { return "view.slice"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Axis i of the output is axis order[i] of the input.
struct Transpose {
  Shape order;

  [[nodiscard]] std::string_view name() const { return "view.transpose"; }
  void fields(Fields& field) { field("order", order); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

struct Concat {
  std::int64_t axis = 0;

  [[nodiscard]] std::string_view name() const { return "view.concat"; }
  void fields(Fields& field) { field("axis", axis); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

struct Pad {
  Shape before;
  Shape after;
  double value = 0;  // as stored

  [[nodiscard]] std::string_view name() const { return "view.pad"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::view
