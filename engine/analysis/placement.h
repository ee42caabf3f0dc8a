#pragma once

#include <string>
#include <vector>

#include "graph/module.h"

namespace npuscope {

// Operators that stay on the CPU for one reason.
struct Finding {
  Refusal refusal;
  Operations operations;

  // "7 × tfl.svdf (operators 1, 3, …): reason. Remedy."
  [[nodiscard]] std::string text() const;
};

struct Placement {
  std::int64_t npu_operators = 0;
  std::int64_t cpu_operators = 0;
  std::int64_t npu_segments = 0;
  std::vector<Finding> findings;  // repeats are grouped, and a float model has just one
};

// It computes in float32, and has no quantised result.
bool is_float_model(const Graph& graph);

// `module` is the step right after placement, whose operations are still the user's.
Placement placement_of(const Module& module);

}  // namespace npuscope
