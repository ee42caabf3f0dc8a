#pragma once

#include <optional>

#include "graph/operation.h"

namespace npuscope::passes {

// What a chain of elementwise operations gives for each of the 256 values of `input`, lowest first. Its other inputs
// are single constants. A table made so is the reference operators' own result, and cannot differ from it.
// For a wider `input`, `lowest` says where the 256 values start.
std::vector<std::int64_t> results_for_every_input(const Operations& chain, const Tensor& input,
                                                  std::optional<std::int64_t> lowest = {});

}  // namespace npuscope::passes
