#pragma once

#include <string>
#include <vector>

#include "graph/module.h"

// Changes that the user asks for to what a model takes and gives. They come before the first pass.
namespace npuscope {

// With these inner tensors as further outputs.
Module with_exposed(Module module, const std::vector<std::string>& names);

// Each float input that is only quantised becomes the quantised tensor, and likewise each dequantised output.
Module without_float_interface(Module module);

// TOSA has no int64. Each arg max or arg min that only the model's caller reads gives int32 instead, with a warning.
Module with_int32_indices(Module module, std::vector<std::string>& warnings);

}  // namespace npuscope
