#pragma once

#include "graph/operation.h"

// Operators that run other graphs of the module, and so have whatever effects those have.
namespace npuscope::tfl {

// Inputs: the condition, then the inputs of either graph.
struct If {
  std::int32_t then_graph = 0;
  std::int32_t else_graph = 0;

  [[nodiscard]] std::string_view name() const { return "tfl.if"; }
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.has_effects = true}; }
  [[nodiscard]] std::vector<Shape> infer(const Operation& operation) const;
  [[nodiscard]] std::vector<Array> evaluate(const Call& call) const;
};

// Passes its inputs through the body for as long as the condition holds for them.
struct While {
  std::int32_t condition_graph = 0;
  std::int32_t body_graph = 0;

  [[nodiscard]] std::string_view name() const { return "tfl.while"; }
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.has_effects = true}; }
  [[nodiscard]] std::vector<Shape> infer(const Operation& operation) const;
  [[nodiscard]] std::vector<Array> evaluate(const Call& call) const;
};

// Runs a graph in the first inference only, usually to give resource variables their first values.
struct CallOnce {
  std::int32_t graph = 0;

  [[nodiscard]] std::string_view name() const { return "tfl.call_once"; }
  void fields(Fields& field) { field("graph", graph); }
  [[nodiscard]] Traits traits() const { return {.has_effects = true}; }
  [[nodiscard]] std::vector<Shape> infer(const Operation& /*operation*/) const { return {}; }
  [[nodiscard]] std::vector<Array> evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
