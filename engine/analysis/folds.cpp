#include "analysis/folds.h"

#include "analysis/roles.h"
#include "analysis/sources.h"

namespace npuscope {

std::vector<Fold> folds_of(const Graph& graph, const std::function<OperationRef(const Operation&)>& source_of) {
  std::vector<Fold> folds;
  for (std::size_t position = 0; position < graph.operations.size(); ++position) {
    OperationRef source = source_of(*graph.operations[position]);
    if (folds.empty() || folds.back().source != source) {
      folds.push_back({std::move(source), position});
    }
    ++folds.back().count;
  }
  std::erase_if(folds, [](const Fold& fold) { return !fold.source || fold.count < smallest_fold; });
  return folds;
}

std::vector<Fold> folds_of(const Graph& graph, const Graph& imported) {
  const Sources sources(imported);
  return folds_of(graph, [&](const Operation& operation) {
    // A reshape or a pad that was merged in does not name the work.
    OperationRef source;
    for (const OperationRef& candidate : sources.of(operation)) {
      if (!source || only_moves(role_of(*source))) {
        source = candidate;
      }
    }
    return source;
  });
}

}  // namespace npuscope
