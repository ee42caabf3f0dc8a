#pragma once

#include "graph/operation.h"

// Operators that read a shape, or make a tensor of a given one. Nothing is resized at run time, so a shape that is
// computed must come out as the output declares it.
namespace npuscope::tfl {

struct ShapeOf {
  DataType out_type = DataType::i32;

  [[nodiscard]] std::string_view name() const { return "tfl.shape"; }
  void fields(Fields& field) { field("out_type", out_type); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Stored zeros, whatever the zero point.
struct ZerosLike {
  [[nodiscard]] std::string_view name() const { return "tfl.zeros_like"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Inputs: a tensor, then a shape. FILL takes the shape first, then one value.
struct Broadcast {
  bool is_fill = false;

  [[nodiscard]] std::string_view name() const { return is_fill ? "tfl.fill" : "tfl.broadcast_to"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Inputs: the start, the limit and the step.
struct Progression {
  [[nodiscard]] std::string_view name() const { return "tfl.range"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
