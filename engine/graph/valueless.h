#pragma once

#include "graph/module.h"

namespace npuscope {

// The tensors that `graph` reads or gives out, and whose values come from nowhere.
Tensors valueless_tensors(const Graph& graph, const Module& module);

}  // namespace npuscope
