#pragma once

#include "kernels/window.h"
#include "numerics/shape.h"

// Between one feature map's extent and an [N,H,W,C] shape.
namespace npuscope::kernels {

inline Shape shape_of(const Extent& extent) { return {1, extent.height, extent.width, extent.depth}; }
inline Extent extent_of(const Shape& nhwc) { return {nhwc.at(1), nhwc.at(2), nhwc.at(3)}; }

}  // namespace npuscope::kernels
