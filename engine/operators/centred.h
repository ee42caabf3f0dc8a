#pragma once

#include <cstdint>
#include <vector>

#include "graph/tensor.h"

// Stored values less their zero point, which is what kernels take.
namespace npuscope {

template <class Value>
std::vector<Value> centred(const Array& stored, std::int32_t zero) {
  std::vector<Value> values = stored.as<Value>();
  for (Value& value : values) {
    value = static_cast<Value>(value - static_cast<Value>(zero));
  }
  return values;
}

inline std::vector<std::int32_t> centred(const Array& stored, const Tensor& tensor) {
  return centred<std::int32_t>(stored, tensor.zero());
}

}  // namespace npuscope
