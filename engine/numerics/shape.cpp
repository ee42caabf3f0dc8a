#include "numerics/shape.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/error.h"
#include "base/limits.h"

namespace npuscope {

std::int64_t element_count(const Shape& shape) {
  require(shape.size() <= limits::rank, "the shape has {} axes, and the limit is {}", shape.size(), limits::rank);
  // An empty axis must not hide huge ones, whose products become strides.
  std::int64_t nonzero = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) {
      fail("the shape {} has a negative dimension", shape_text(shape));
    }
    if (size > limits::tensor_elements / nonzero) {
      fail("the shape {} is past the limit of {} elements", shape_text(shape), limits::tensor_elements);
    }
    nonzero *= std::max<std::int64_t>(size, 1);
  }
  return element_count(shape, 0, shape.size());
}

std::int64_t element_count(const Shape& shape, std::size_t first, std::size_t last) {
  return std::accumulate(shape.begin() + first, shape.begin() + last, std::int64_t{1}, std::multiplies());
}

Strides dense_strides(const Shape& shape, std::int64_t unit) {
  Strides strides(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = unit;
    unit *= shape[axis];
  }
  return strides;
}

Shape extended(Shape shape, std::size_t rank) {
  if (shape.size() < rank) {
    shape.insert(shape.begin(), rank - shape.size(), 1);
  }
  return shape;
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape result = extended(a, b.size());
  const Shape other = extended(b, a.size());
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    if (result[axis] == 1) {
      result[axis] = other[axis];
    } else if (other[axis] != 1 && other[axis] != result[axis]) {
      fail("the shapes {} and {} do not broadcast", shape_text(a), shape_text(b));
    }
  }
  return result;
}

std::size_t resolve_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  require(axis >= -count && axis < count, "axis {} is out of range for {} axes", axis, rank);
  return axis < 0 ? axis + count : axis;
}

Shape coordinates_of(std::int64_t index, const Shape& shape) {
  Shape coordinates(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return coordinates;
}

std::string shape_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

}  // namespace npuscope
