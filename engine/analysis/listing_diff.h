#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace npuscope {

struct DiffLine {
  char sign = ' ';         // or '-' or '+'
  std::string text;        // printable
  OperationRef operation;  // null for a line about anything else
};

// A graph, and its plan if it has one.
struct Listed {
  const Graph& graph;
  const Plan* plan = nullptr;
};

// Every line of both, one for each operation, with long values cut short. A changed operation goes and comes.
std::vector<DiffLine> listing_diff(const Listed& before, const Listed& after);

}  // namespace npuscope
