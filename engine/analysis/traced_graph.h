#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analysis/dataflow.h"
#include "analysis/roles.h"
#include "simulate/simulator.h"

namespace npuscope {

// A source or a recovered graph, with what its tensors held in one inference. Operations go by their position.
class TracedGraph {
 public:
  // `flow` must outlive this. Tensors that the inference did not reach have no value.
  TracedGraph(const Dataflow& flow, const Inference& inference);

  [[nodiscard]] const Dataflow& flow() const { return *flow_; }
  [[nodiscard]] const Graph& graph() const { return flow_->graph; }
  [[nodiscard]] const Operation& operation(int position) const { return *graph().operations[position]; }
  [[nodiscard]] Role role(int position) const { return roles_[position]; }

  // Null if it is not known.
  [[nodiscard]] ArrayRef value(const Tensor& tensor) const;
  // The offset of the command that wrote an element of a layer's value, or else of the layer's first command.
  [[nodiscard]] std::optional<std::int64_t> command_writing(int position, std::int64_t element) const;
  // -1 if no operation writes it.
  [[nodiscard]] int producer(const Tensor& tensor) const;
  [[nodiscard]] const std::vector<int>& consumers(const Tensor& tensor) const;

  // The nearest few operations behind `start`, itself included, in running order. It goes on through a tensor where
  // `passes` says so.
  [[nodiscard]] std::vector<int> behind(int start, const std::function<bool(const Tensor&)>& passes) const;

 private:
  const Dataflow* flow_;
  Values values_;
  std::vector<Role> roles_;
  std::map<int, int> producers_;
  std::map<int, std::vector<int>> consumers_;
};

}  // namespace npuscope
