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

}  // namespace npuscope
