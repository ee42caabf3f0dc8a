#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace npuscope {

using Shape = std::vector<std::int64_t>;
using Strides = std::vector<std::int64_t>;

// Throws if a dimension is negative, or the rank or the count is past its limit.
std::int64_t element_count(const Shape& shape);

// The product of the dimensions in [first, last).
std::int64_t element_count(const Shape& shape, std::size_t first, std::size_t last);

// Row-major strides, with `unit` between neighbours on the last axis.
Strides dense_strides(const Shape& shape, std::int64_t unit = 1);

// `shape` with ones in front, up to `rank`.
Shape extended(Shape shape, std::size_t rank);

// The shape that both broadcast to. Throws if there is none.
Shape broadcast(const Shape& a, const Shape& b);

// Counts a negative axis from the end. Throws if it is out of range.
std::size_t resolve_axis(std::int64_t axis, std::size_t rank);

Shape coordinates_of(std::int64_t index, const Shape& shape);

// "[1,49,10,1]"
std::string shape_text(const Shape& shape);

// Calls visit(offset) for each element of `shape` in row-major order, with offset = start + coordinates · strides.
template <class Visit>
void for_each_offset(const Shape& shape, const Strides& strides, std::int64_t start, const Visit& visit) {
  if (shape.empty()) {
    visit(start);
    return;
  }
  const std::size_t last = shape.size() - 1;
  const std::int64_t length = shape[last];
  const std::int64_t step = strides[last];
  Shape position(last, 0);
  for (std::int64_t rows = element_count(shape, 0, last); rows > 0; --rows) {
    for (std::int64_t i = 0; i < length; ++i) {
      visit(start + i * step);
    }
    for (std::size_t axis = last; axis-- > 0;) {
      start += strides[axis];
      if (++position[axis] < shape[axis]) {
        break;
      }
      start -= strides[axis] * shape[axis];
      position[axis] = 0;
    }
  }
}

}  // namespace npuscope
