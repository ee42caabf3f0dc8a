#pragma once

#include <string>
#include <vector>

#include "graph/module.h"

namespace npuscope::tosa {

// A tensor as a file declares it.
struct Declaration {
  std::string name;
  TensorType type;  // with -1 for each axis that is open
  bool is_unranked = false;
};

// An operator as a file states it. An enumeration's value is its name, in lower case.
struct Statement {
  std::string name;
  Tensors inputs;
  Attributes attributes;
  std::vector<Declaration> results;
  std::string obstacle;  // if there is one, the operator can only be drawn
};

// Puts together the graph that either reader finds.
class Assembler {
 public:
  // An open axis gets the size 1.
  TensorRef input(Declaration declaration);
  TensorRef constant(Declaration declaration, Array values);
  // A constant of one axis that the file does not name. Throws if a value does not fit.
  TensorRef list(DataType element, const std::vector<std::int64_t>& values);
  Tensors operation(Statement statement);

  [[nodiscard]] Module finish(std::string name, Tensors outputs) &&;

 private:
  void resolve_open_sizes(Statement& statement);
  Operation known_operation(Statement& statement, Operation operation);
  Tensor new_tensor(Declaration declaration);

  Module module_{.graphs = {Graph()}};
};

// Rewrites a statement of the dialects before 1.0, which had attributes where there are now operands. Leaves others.
void upgrade(Statement& statement, Assembler& assembler);

}  // namespace npuscope::tosa
