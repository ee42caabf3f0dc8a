#pragma once

#include "graph/module.h"

namespace npuscope {

// The module without the operators of its first graph that cannot be simulated, and without all that depends on them.
Module runnable_part(Module module);

// True if one inference can change the result of the next.
bool has_state(const Graph& graph);

}  // namespace npuscope
