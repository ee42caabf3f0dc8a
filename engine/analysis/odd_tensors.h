#pragma once

#include <string>
#include <vector>

#include "graph/module.h"

namespace npuscope {

// Warnings about tensors that a valid model may have, but that are more often a mistake. One for each kind.
std::vector<std::string> odd_tensors(const Module& module);

}  // namespace npuscope
