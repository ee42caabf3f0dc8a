#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "graph/module.h"
#include "graph/record.h"

namespace npuscope {

// An operation whose operator is known to be a T.
template <class T>
class Op {
 public:
  static std::optional<Op> match(const OperationRef& operation) {
    const T* attributes = operation ? operation->op.as<T>() : nullptr;
    return attributes && !operation->stays_on_cpu ? std::optional(Op(operation, *attributes)) : std::nullopt;
  }

  [[nodiscard]] const T& attributes() const { return *attributes_; }
  [[nodiscard]] const TensorRef& input(std::size_t index = 0) const { return operation_->input(index); }
  [[nodiscard]] const TensorRef& output(std::size_t index = 0) const { return operation_->output(index); }
  const Operation* operator->() const { return operation_.get(); }
  const Operation& operator*() const { return *operation_; }

 private:
  Op(OperationRef operation, const T& attributes) : operation_(std::move(operation)), attributes_(&attributes) {}

  OperationRef operation_;
  const T* attributes_;
};

// Makes a new module from an old one by visiting each operation of the main graph once, in order. A visitor builds a
// replacement with add() and constant() and ends with replace(); whatever it built is dropped if it does not.
class Rewriter {
 public:
  using Visitor = std::function<void(Rewriter&, const OperationRef&)>;

  // Operations that stay on the CPU are not visited, and never removed.
  static Module run(const Module& module, const Visitor& visit, Record& record);

  template <class T>
  [[nodiscard]] std::optional<Op<T>> producer(const TensorRef& tensor) const {
    return Op<T>::match(producer(tensor));
  }
  [[nodiscard]] OperationRef producer(const TensorRef& tensor) const;
  // Being an output of the graph counts as a use.
  [[nodiscard]] int use_count(const TensorRef& tensor) const;
  [[nodiscard]] bool is_graph_result(const TensorRef& tensor) const { return results_.contains(tensor->id); }

  // True for the output of an operation added in this visit.
  [[nodiscard]] bool is_new(const TensorRef& tensor) const {
    return tensor->id >= first_new_tensor_ && !tensor->constant;
  }

  TensorRef constant(Array value, Quantization quantization = {});
  // The output's shape comes from the operator, which may read it from `type`.
  TensorRef add(Operator op, Tensors inputs, TensorType type, std::string note = {});
  // With the element type and quantisation of the first input.
  TensorRef add(Operator op, Tensors inputs);

  // Replaces the visited operation's outputs, and removes whatever that leaves unused. Each value has the shape of
  // the output that it replaces, and is a tensor added in this visit, a constant, or a tensor of the very same type.
  void replace(const Tensors& values, Promise promise = Promise::exact());
  void replace(const TensorRef& value, Promise promise = Promise::exact()) {
    replace(Tensors{value}, std::move(promise));
  }
  // Records a near miss.
  void decline(Refusal refusal);
  void warn(const std::string& warning);

 private:
  Rewriter(const Module& module, Record& record);

  void visit_one(OperationRef operation, const Visitor& visit);
  TensorRef bind(const TensorRef& output, const TensorRef& value);
  void keep(const OperationRef& operation);
  void release_inputs(const Operation& operation, std::vector<std::size_t>& unused);
  Operations remove_unused_producers();
  Operations commit_pending(const Operations& removed, const Tensors& results);

  Module module_;
  Record& record_;
  Operations kept_;  // null where an operation was removed later
  std::unordered_map<int, std::size_t> producers_;
  std::unordered_map<int, int> uses_;
  std::unordered_set<int> results_;
  std::unordered_map<int, TensorRef> substitutes_;

  OperationRef visited_;
  std::vector<Operation> pending_;
  int first_new_tensor_ = 0;
  bool replaced_ = false;
};

}  // namespace npuscope
