#pragma once

#include <vector>

#include "graph/tensor.h"

// Between stored values and the real numbers that they stand for.
namespace npuscope {

// True for integers with a positive scale.
bool has_scale(const TensorType& type);

// The values as they are, if the type has no scale.
std::vector<double> real_values(const Array& stored, const TensorType& type);

// Reals in the units of the stored values, zero point included: neither rounded nor clamped.
std::vector<double> in_stored_units(std::vector<double> reals, const TensorType& type);

}  // namespace npuscope
