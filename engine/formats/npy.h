#pragma once

#include <string_view>

#include "numerics/array.h"

// NumPy's .npy files.
namespace npuscope::npy {

bool has_magic(ByteView file);

// Format versions 1 to 3, either byte order, C or Fortran order.
Array read(ByteView file);
// The elements as they are stored, whatever their type. Python objects are never read, and give none.
Bytes data_of(ByteView file);
Bytes write(const Array& array);
// For a type that an Array cannot have. `type` is NumPy's code, such as "|S4".
Bytes write(std::string_view type, const Shape& shape, ByteView data);

}  // namespace npuscope::npy
