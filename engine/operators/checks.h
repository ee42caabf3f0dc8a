#pragma once

#include <initializer_list>

#include "base/error.h"
#include "graph/operation.h"

// What operators ask of their operands.
namespace npuscope {

void require_input_count(const Operation& operation, std::size_t count);
void require_rank(const Tensor& tensor, std::size_t rank);
void require_same_element(const Tensor& a, const Tensor& b);
// Throws Unsupported: other types may well be valid.
void require_element(const Tensor& tensor, std::initializer_list<DataType> known);
// float32, int8, uint8 or int16, and the same as the first output.
void require_activation_type(const Operation& operation, std::size_t input = 0);

// For an attribute that holds an element as a real. `what` is its name in the message.
void require_fits(std::string_view what, double value, DataType type);

// Both throw Unsupported: the first unless each element is a whole, fixed number of bytes, and so can be moved.
void require_sized(DataType type);
void require_numeric(DataType type);

// For an operator that takes its outputs' shapes on trust.
std::vector<Shape> declared_shapes(const Operation& operation);

}  // namespace npuscope
