#pragma once

#include <cstdint>

#include "numerics/array.h"

// How alike the values of two tensors are. Only the stored bits count, since a compiler may copy u8 as i8.
namespace npuscope {

struct Fingerprint {
  // Equal for the same elements in any order. That of a concatenation is the sum of those of its parts.
  std::uint64_t sum = 0;
  // False for a tensor so small or so flat that another may equal it by accident.
  bool is_telling = false;
};

Fingerprint fingerprint_of(const Array& array);

// 1 if the elements are equal, and about 0 if they are unrelated. It is taken from a sample, so 1 proves nothing.
// `found` has as many bytes as `expected`, and is read as its type.
double nearness(const Array& expected, const Array& found);

}  // namespace npuscope
