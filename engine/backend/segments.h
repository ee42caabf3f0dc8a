#pragma once

#include <map>
#include <set>
#include <vector>

#include "graph/module.h"

namespace npuscope::backend {

// A run of operations on the NPU, which becomes one command stream, or one operation on the CPU.
struct Segment {
  Operations operations;
  Tensors inputs;   // read here and written elsewhere; constants aside
  Tensors outputs;  // written here and needed elsewhere

  [[nodiscard]] bool is_on_cpu() const { return operations.front()->stays_on_cpu.has_value(); }
};

std::vector<Segment> segments_of(const Graph& graph);

}  // namespace npuscope::backend
