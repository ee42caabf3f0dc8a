#pragma once

#include <string>
#include <vector>

#include "graph/module.h"

namespace npuscope {

// A warning for each place where TFLite Micro is known not to compute what the model describes.
std::vector<std::string> runtime_defects(const Module& module);

}  // namespace npuscope
