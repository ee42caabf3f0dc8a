#include "graph/valueless.h"

#include <unordered_set>

namespace npuscope {

Tensors valueless_tensors(const Graph& graph, const Module& module) {
  std::unordered_set<int> seen;
  Tensors valueless;
  const auto write = [&](const Tensors& tensors) {
    for (const TensorRef& tensor : tensors) {
      seen.insert(tensor->id);
    }
  };
  const auto read = [&](const Tensors& tensors) {
    for (const TensorRef& tensor : tensors) {
      // A planned tensor may share another's bytes, and extras may name another file.
      if (tensor && seen.insert(tensor->id).second && !tensor->constant && !tensor->is_variable &&
          tensor->type.bytes() > 0 && !module.arena_offsets.contains(tensor->id) && tensor->tflite_extras.empty()) {
        valueless.push_back(tensor);
      }
    }
  };
  write(graph.inputs);
  for (const OperationRef& operation : graph.operations) {
    read(operation->inputs);
    write(operation->outputs);
  }
  read(graph.outputs);
  return valueless;
}

}  // namespace npuscope
