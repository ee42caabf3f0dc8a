#include "graph/module.h"

#include <unordered_set>

#include "base/error.h"
#include "base/text.h"

namespace npuscope {

Tensors Graph::tensors() const {
  Tensors all;
  std::unordered_set<int> seen;
  const auto mention = [&](const Tensors& tensors) {
    for (const TensorRef& tensor : tensors) {
      if (tensor && seen.insert(tensor->id).second) {
        all.push_back(tensor);
      }
    }
  };
  mention(inputs);
  for (const OperationRef& operation : operations) {
    mention(operation->inputs);
    mention(operation->intermediates);
    mention(operation->outputs);
  }
  mention(outputs);
  // A variable may be updated and never read.
  for (const State& state : states) {
    mention({state.before});
  }
  return all;
}

Tensors Graph::results() const {
  Tensors all = outputs;
  for (const State& state : states) {
    all.push_back(state.after);
  }
  return all;
}

void check_order(const Graph& graph) {
  std::unordered_set<int> mentioned;
  for (const TensorRef& input : graph.inputs) {
    mentioned.insert(input->id);
  }
  for (const OperationRef& operation : graph.operations) {
    for (const TensorRef& input : operation->inputs) {
      if (input) {
        mentioned.insert(input->id);
      }
    }
    for (const TensorRef& output : operation->outputs) {
      if (!mentioned.insert(output->id).second) {
        fail("{}: it writes {}, which was already read or written", operation->label(), output->label());
      }
    }
  }
}

TensorRef find_tensor(const Graph& graph, const std::string& name) {
  Tensors found;
  for (const TensorRef& tensor : graph.tensors()) {
    if (name == fmt::format("#{}", tensor->id)) {
      return tensor;
    }
    if (tensor->name == name) {
      found.push_back(tensor);
    }
  }
  require(!found.empty(), "no tensor is called '{}'", abbreviated(name));
  if (found.size() > 1) {
    throw InputError(fmt::format("{} tensors are called '{}'", found.size(), abbreviated(name)),
                     fmt::format("Select one by its index, such as #{}.", found.front()->id));
  }
  return found.front();
}

}  // namespace npuscope
