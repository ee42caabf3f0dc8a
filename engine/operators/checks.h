#pragma once

#include <initializer_list>

#include "base/error.h"
#include "graph/operation.h"

// What operators ask of their operands.
namespace npuscope {

void require_rank(const Tensor& tensor, std::size_t rank);
void require_same_element(const Tensor& a, const Tensor& b);
// Throws Unsupported: other types may well be valid.
void require_element(const Tensor& tensor, std::initializer_list<DataType> known);
// float32, int8, uint8 or int16, and the same as the first output.
void require_activation_type(const Operation& operation, std::size_t input = 0);

// The stored integers less the zero point.
std::vector<std::int32_t> centred(const Array& value, const Tensor& tensor);

}  // namespace npuscope
