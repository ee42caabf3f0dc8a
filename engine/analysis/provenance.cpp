#include "analysis/provenance.h"

#include <algorithm>

namespace npuscope {
namespace {

// The last one, since that is where a lowering's result comes out.
template <class Predicate>
OperationRef last_where(const Graph& graph, const Predicate& matches) {
  const auto found = std::find_if(graph.operations.rbegin(), graph.operations.rend(),
                                  [&](const OperationRef& other) { return matches(*other); });
  return found == graph.operations.rend() ? nullptr : *found;
}

}  // namespace

OperationRef counterpart(const Graph& graph, const Operation& operation) {
  if (OperationRef same = last_where(graph, [&](const Operation& other) { return other.id == operation.id; })) {
    return same;
  }
  const auto shares_origin = [&](const Operation& other) {
    return std::ranges::find_first_of(other.origins, operation.origins) != other.origins.end();
  };
  const OperationRef writer = last_where(graph, [&](const Operation& other) {
    return !other.outputs.empty() && !operation.outputs.empty() && other.output()->id == operation.output()->id;
  });
  return writer ? writer : last_where(graph, shares_origin);
}

std::optional<std::size_t> stage_holding(std::span<const Stage> stages, const OperationRef& operation,
                                         std::size_t near) {
  const auto holds = [&](const Graph& graph) { return std::ranges::count(graph.operations, operation) > 0; };
  for (std::size_t distance = 0; distance < stages.size(); ++distance) {
    // Going below 0 wraps round, and so fails the same test as going past the end.
    for (const std::size_t stage : {near - distance, near + distance}) {
      if (stage < stages.size() && std::ranges::any_of(stages[stage].step.module.graphs, holds)) {
        return stage;
      }
    }
  }
  return std::nullopt;
}

OperationRef find_operation(const Graph& graph, const std::string& name) {
  return last_where(graph, [&](const Operation& operation) {
    return name == "#" + std::to_string(operation.id) || std::ranges::count(operation.outputs, name, &Tensor::name) > 0;
  });
}

}  // namespace npuscope
