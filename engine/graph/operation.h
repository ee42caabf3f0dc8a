#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/operator.h"
#include "graph/tensor.h"

namespace npuscope {

// Why something was not done, in the user's terms.
struct Refusal {
  std::string rule;    // a short fixed name, such as "kernel-size"
  std::string reason;  // with the offending value
  std::string remedy;  // may be empty
  bool operator==(const Refusal&) const = default;
};

struct Operation {
  Operator op;
  Tensors inputs;  // null where an optional input is absent
  Tensors outputs;
  int id = 0;                // for an operation of a file's first graph, its index there
  std::vector<int> origins;  // the ids of the imported operations that this one does the work of
  std::string note;          // its part in a larger lowering
  std::optional<Refusal> stays_on_cpu;
  int version = 1;        // of the TFLite operator
  Tensors intermediates;  // TFLite's carriers of inner scales

  // These throw if the operand is missing.
  [[nodiscard]] const TensorRef& input(std::size_t index = 0) const;
  [[nodiscard]] const TensorRef& output(std::size_t index = 0) const;
  [[nodiscard]] TensorRef optional_input(std::size_t index) const;
  // The integers of an input that shapes the result, and so must be constant.
  [[nodiscard]] std::vector<std::int64_t> constant_input(std::size_t index) const;

  // For messages: "operator 3 (tfl.conv_2d 'block1/conv')".
  [[nodiscard]] std::string label() const;
};

using OperationRef = std::shared_ptr<const Operation>;
using Operations = std::vector<OperationRef>;

inline OperationRef share(Operation operation) { return std::make_shared<const Operation>(std::move(operation)); }

// Throws unless the operands suit the operator and the outputs have the shapes that it gives.
void check(const Operation& operation);

// What operators with effects need from whatever runs them.
class Host {
 public:
  virtual ~Host() = default;
  virtual std::vector<ArrayRef> call_graph(int graph, const std::vector<ArrayRef>& inputs) = 0;
  // A value that lasts between inferences. Null until it is assigned.
  virtual ArrayRef& persistent(const std::string& key) = 0;
};

// One evaluation of an operation.
struct Call {
  const Operation& operation;
  const std::vector<ArrayRef>& values;
  Host* host = nullptr;

  [[nodiscard]] bool has(std::size_t index) const { return index < values.size() && values[index] != nullptr; }
  [[nodiscard]] const Array& value(std::size_t index = 0) const { return *values.at(index); }
  [[nodiscard]] const Tensor& input(std::size_t index = 0) const { return *operation.input(index); }
  [[nodiscard]] const Tensor& output(std::size_t index = 0) const { return *operation.output(index); }

  template <class T>
  [[nodiscard]] Array result(const std::vector<T>& elements, std::size_t index = 0) const {
    return Array::of(output(index).element(), output(index).shape(), elements);
  }
};

// The operation's outputs. Errors name the operation.
std::vector<ArrayRef> evaluate(const Operation& operation, const std::vector<ArrayRef>& inputs, Host* host = nullptr);

}  // namespace npuscope
