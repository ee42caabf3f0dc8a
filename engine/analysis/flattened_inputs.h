#pragma once

#include <string>
#include <vector>

#include "graph/module.h"

namespace npuscope {

// An input of a concatenation that is rescaled to suit the others, and keeps at most a quarter of the output's levels.
struct FlattenedInput {
  OperationRef concatenation;
  std::size_t input = 0;
  std::int64_t levels = 0;  // that it can still take
  std::string warning;
};

// For a graph as imported. The flattest first.
std::vector<FlattenedInput> flattened_inputs(const Graph& graph);

}  // namespace npuscope
