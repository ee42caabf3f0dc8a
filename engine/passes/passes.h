#pragma once

#include "passes/pass.h"

// For whoever runs a pass by name. A pass's own file needs only pass.h.
namespace npuscope::passes {

#define PASS(section, name) Pass name();
#define BACK_END(name)
#include "passes/passes.def"

// Tries `lowerings` on each operator alone, and marks for the CPU those that they do not make legal for the NPU.
// TOSA operators are tried all together, since many are legal only with their neighbours.
Pass place(Pipeline lowerings);

// Throws if anything is left that is not TOSA. It asks `legalisations` why they declined it.
Pass check_tosa(Pipeline legalisations);

}  // namespace npuscope::passes
