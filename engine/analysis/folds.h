#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/module.h"

namespace npuscope {

// Operations that do the work of one source operator. They are neighbours in running order, so drawing them as one box
// cannot make a cycle.
struct Fold {
  OperationRef source;
  std::size_t first = 0;  // a position in the graph
  std::size_t count = 0;

  [[nodiscard]] std::span<const OperationRef> operations(const Graph& graph) const {
    return std::span(graph.operations).subspan(first, count);
  }
};

// A kernel between two reshapes is still easy to read.
inline constexpr std::size_t smallest_fold = 4;

// In running order. `source_of` may give null.
std::vector<Fold> folds_of(const Graph& graph, const std::function<OperationRef(const Operation&)>& source_of);
// By the operations' origins.
std::vector<Fold> folds_of(const Graph& graph, const Graph& imported);

}  // namespace npuscope
