#pragma once

#include <algorithm>

#include "graph/operation.h"
#include "kernels/movement.h"

// Evaluating operators whose inputs broadcast against each other.
namespace npuscope::tfl {

// One element of the input for each element of the output.
template <class Value>
std::vector<Value> spread(const Call& call, std::size_t input) {
  const Array& value = call.value(input);
  return kernels::broadcast_to(value, extended(call.output().shape(), value.shape.size())).as<Value>();
}

template <class Value, class Function>
std::vector<Value> map_pairs(const Call& call, const Function& function) {
  std::vector<Value> values = spread<Value>(call, 0);
  std::ranges::transform(values, spread<Value>(call, 1), values.begin(), function);
  return values;
}

}  // namespace npuscope::tfl
