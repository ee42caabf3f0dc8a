#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/operation.h"

namespace npuscope {

// A variable's value at the start and at the end of an inference. The two must share a buffer.
struct State {
  TensorRef before;
  TensorRef after;
};

// Single-assignment, with the operations in the order in which they run.
struct Graph {
  std::string name;
  Tensors inputs;
  Tensors outputs;
  Operations operations;
  std::vector<State> states;

  // Each tensor once, in order of first mention.
  [[nodiscard]] Tensors tensors() const;
  // The outputs, and the states' final values.
  [[nodiscard]] Tensors results() const;
};

struct Signature {
  struct Entry {
    std::string name;
    int tensor = 0;
  };
  std::string key;
  int graph = 0;
  std::vector<Entry> inputs;
  std::vector<Entry> outputs;
};

struct Metadata {
  std::string name;
  Bytes content;
};

// What a file holds besides its graphs. No pass changes it.
struct Packaging {
  std::string description;
  std::vector<Signature> signatures;
  std::vector<Metadata> metadata;
  Bytes archive;  // a ZIP file appended to the model
};

struct Module {
  std::vector<Graph> graphs;  // the first is the one that runs, and the one that is compiled
  std::shared_ptr<const Packaging> packaging = std::make_shared<const Packaging>();
  std::map<int, std::int64_t> arena_offsets;  // by tensor id, where the file plans its own memory
  int next_tensor_id = 0;
  int next_operation_id = 0;

  [[nodiscard]] const Graph& main() const { return graphs.front(); }
};

// Throws if a tensor is written twice, or read before it is written.
void check_order(const Graph& graph);

// `name` is a tensor's name, or "#12" for its id. Throws if it is unknown or not unique.
TensorRef find_tensor(const Graph& graph, const std::string& name);

}  // namespace npuscope
