#pragma once

#include <vector>

#include "numerics/array.h"

// Kernels that move elements of any type without changing them.
namespace npuscope::kernels {

// The array of `shape` whose elements lie in `memory` at `offset` + coordinates · strides, all in bytes.
Array gather(const std::uint8_t* memory, std::int64_t offset, const Strides& strides, DataType type,
             const Shape& shape);
void scatter(const Array& values, std::uint8_t* memory, std::int64_t offset, const Strides& strides);

// Element i of each axis is element begin + i × step of the input.
Array slice(const Array& input, const Shape& begin, const Shape& step, const Shape& shape);
// Axis i of the result is axis order[i] of the input.
Array transpose(const Array& input, const Shape& order);
Array concatenate(const std::vector<const Array*>& parts, std::size_t axis);
Array broadcast_to(const Array& input, const Shape& shape);
// `background` with `input` written at `origin`.
Array paste(const Array& input, const Shape& origin, Array background);

}  // namespace npuscope::kernels
