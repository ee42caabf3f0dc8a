#include "graph/diff.h"

#include <unordered_map>

namespace npuscope {

GraphDiff diff(const Graph& before, const Graph& after) {
  std::unordered_map<int, const Operation*> unmatched;
  for (const OperationRef& operation : before.operations) {
    unmatched[operation->id] = operation.get();
  }
  GraphDiff result;
  for (const OperationRef& operation : after.operations) {
    const auto earlier = unmatched.extract(operation->id);
    if (!earlier) {
      result.added.insert(operation->id);
    } else if (earlier.mapped() != operation.get()) {
      result.changed.insert(operation->id);
    }
  }
  for (const auto& [id, operation] : unmatched) {
    result.removed.insert(id);
  }
  return result;
}

}  // namespace npuscope
