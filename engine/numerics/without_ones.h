#pragma once

#include "numerics/shape.h"

namespace npuscope {

// Shapes that are equal without their ones hold their elements in the same order.
inline Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace npuscope
