#pragma once

#include "graph/operation.h"

namespace npuscope::passes {

// What a chain of elementwise operations gives for each of the 256 values of `input`, lowest first. Its other inputs
// are single constants. A table made so is the reference operators' own result, and cannot differ from it.
std::vector<std::int64_t> results_for_every_input(const Operations& chain, const Tensor& input);

}  // namespace npuscope::passes
