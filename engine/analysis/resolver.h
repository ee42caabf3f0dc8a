#pragma once

#include <string>
#include <vector>

#include "graph/module.h"

namespace npuscope {

// What firmware must call on TFLite Micro's op resolver to run a compiled module: "AddEthosU()", "AddConv2D()".
// Each once, in order of first use.
std::vector<std::string> resolver_calls(const Module& module);

}  // namespace npuscope
