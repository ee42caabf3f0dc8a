#pragma once

#include "graph/operation.h"

// Resource variables: values that last between inferences, and that every graph can reach by name.
namespace npuscope::tfl {

// The handle's bytes are the variable's full name.
struct VarHandle {
  std::string container;
  std::string shared_name;

  [[nodiscard]] std::string_view name() const { return "tfl.var_handle"; }
  void fields(Fields& field);
  // TFLite Micro creates the variable when it prepares this operator.
  [[nodiscard]] Traits traits() const { return {.has_effects = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Input: a handle.
struct ReadVariable {
  [[nodiscard]] std::string_view name() const { return "tfl.read_variable"; }
  [[nodiscard]] Traits traits() const { return {.has_effects = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Inputs: a handle, and the new value.
struct AssignVariable {
  [[nodiscard]] std::string_view name() const { return "tfl.assign_variable"; }
  [[nodiscard]] Traits traits() const { return {.has_effects = true}; }
  [[nodiscard]] std::vector<Shape> infer(const Operation& operation) const;
  [[nodiscard]] std::vector<Array> evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
