#pragma once

#include "operators/view/views.h"

namespace npuscope::tfl {

// Operators whose every output is a slice of one input.
struct Slicing {
  enum class Kind : std::uint8_t { slice, strided_slice, reverse, split, split_v, unpack };

  Kind kind = Kind::slice;
  // strided_slice: a bit for each entry of begin, end and strides.
  std::int32_t begin_mask = 0;
  std::int32_t end_mask = 0;
  std::int32_t ellipsis_mask = 0;
  std::int32_t new_axis_mask = 0;
  std::int32_t shrink_axis_mask = 0;
  bool end_is_offset = false;
  // split, split_v and unpack
  std::int32_t parts = 0;
  std::int32_t axis = 0;

  struct Part {
    view::Slice slice;
    Shape shape;  // the slice's, with axes of 1 added or dropped
  };

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] std::vector<Shape> infer(const Operation& operation) const;
  [[nodiscard]] std::vector<Array> evaluate(const Call& call) const;

  [[nodiscard]] std::size_t source_input() const { return kind == Kind::split ? 1 : 0; }
  // `values` has the inputs' values, where they are only known at run time.
  [[nodiscard]] std::vector<Part> cut(const Operation& operation, const std::vector<ArrayRef>& values = {}) const;
};

}  // namespace npuscope::tfl
