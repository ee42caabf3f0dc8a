#pragma once

#include "numerics/array.h"

// NumPy's .npy files.
namespace npuscope::npy {

bool has_magic(ByteView file);

// Format versions 1 to 3, either byte order, C or Fortran order.
Array read(ByteView file);
Bytes write(const Array& array);

}  // namespace npuscope::npy
