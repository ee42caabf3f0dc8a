#pragma once

#include <set>

#include "graph/module.h"

namespace npuscope {

// Operation ids. A changed operation is in both graphs, with other attributes, inputs or placement.
struct GraphDiff {
  std::set<int> removed;
  std::set<int> added;
  std::set<int> changed;

  [[nodiscard]] bool empty() const { return removed.empty() && added.empty() && changed.empty(); }
};

GraphDiff diff(const Graph& before, const Graph& after);

}  // namespace npuscope
