#pragma once

#include "graph/module.h"

namespace npuscope::text {

// Throws unless each variable has one line of values, from its first to its last, as a .tflite's always have.
void check_states(const Graph& graph);

}  // namespace npuscope::text
