#pragma once

#include <string>

#include "graph/module.h"

namespace npuscope {

// For Graphviz: a box for each operation, input and output. Constants are listed in the boxes that read them.
std::string dot_text(const Graph& graph);

}  // namespace npuscope
