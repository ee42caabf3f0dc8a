#include "analysis/layer_labels.h"

#include <algorithm>
#include <set>

namespace npuscope {
namespace {

// A layer that writes no tensor of the reference is a step towards the first reader that does.
std::vector<int> goals_of(const TracedGraph& reference, const TracedGraph& other, const Matching& matching) {
  std::vector<int> goals(other.graph().operations.size(), -1);
  for (const auto& [theirs, ours] : matching.writers) {
    goals[theirs] = ours;
  }
  const auto goal_before = [&](const Operation& operation) {
    int goal = -1;
    for (const TensorRef& input : operation.inputs) {
      const int producer = input ? other.producer(*input) : -1;
      goal = std::max(goal, producer < 0 ? -1 : goals[producer]);
    }
    return goal;
  };
  // Unless it only gathers, for an output, what an operator has made.
  for (const OperationRef& operation : other.graph().operations) {
    int& goal = goals[operation->id];
    const Layer& layer = other.flow().layers[operation->id];
    if (layer.stream && layer.pieces.empty() && layer.jobs.empty() && goal_before(*operation) >= 0 &&
        (goal < 0 || reference.role(goal) == Role::reshape)) {
      goal = goal_before(*operation);
    }
  }
  for (int position = static_cast<int>(goals.size()); position-- > 0;) {
    for (const TensorRef& output : other.operation(position).outputs) {
      for (const int reader : other.consumers(*output)) {
        goals[position] = goals[position] < 0 ? goals[reader] : goals[position];
      }
    }
  }
  // What nothing reads, such as the new state of an LSTM, goes with what it is made from.
  for (const OperationRef& operation : other.graph().operations) {
    int& goal = goals[operation->id];
    goal = goal < 0 ? goal_before(*operation) : goal;
    // Padding that nothing reads is made from nothing.
    goal = goal < 0 && operation->id > 0 && operation->inputs.empty() && other.flow().layers[operation->id].stream
               ? goals[operation->id - 1]
               : goal;
  }
  return goals;
}

// Those that suit a layer of this role best.
std::vector<int> suiting(const TracedGraph& reference, const std::vector<int>& positions, Role role) {
  const std::array<std::function<bool(Role)>, 3> preferences{
      [&](Role own) { return own == role && (role == Role::movement || role == Role::weighted); },
      [](Role own) { return !only_moves(own); }, [](Role own) { return own != Role::reshape; }};
  for (const auto& suits : preferences) {
    std::vector<int> chosen = positions;
    std::erase_if(chosen, [&](int position) { return !suits(reference.role(position)); });
    if (!chosen.empty()) {
      return chosen;
    }
  }
  return {positions.back()};
}

// The operators on the way to one result, shared out between the layer that writes it and the steps before that.
struct Shares {
  std::vector<int> last;
  std::vector<int> steps;
};

// A layer starts with an operator of its own role. What follows that is fused into it, and what precedes is not.
Shares shares_of(const TracedGraph& reference, const std::vector<int>& way, Role role) {
  const auto computes = [&](int position) { return !only_moves(reference.role(position)); };
  auto start =
      std::ranges::find(way.rbegin(), way.rend(), role, [&](int position) { return reference.role(position); }).base();
  const bool has_start = start != way.begin() && !only_moves(role) && role != Role::other && role != Role::table;
  start = has_start ? start - 1 : way.begin();
  const bool is_move = only_moves(role) && !computes(way.back());
  return {suiting(reference, {start, way.end()}, is_move ? Role::movement : Role::other),
          std::any_of(way.begin(), start, computes) ? std::vector(way.begin(), start) : way};
}

}  // namespace

std::vector<LayerLabel> label_layers(const TracedGraph& reference, const TracedGraph& other, const Matching& matching) {
  std::map<int, Role> writer_roles;
  for (const auto& [theirs, ours] : matching.writers) {
    writer_roles[ours] = other.role(theirs);
  }
  // An operator whose result no layer writes was fused into a later one, or lowered together with it.
  const auto is_absorbed = [&](const Tensor& tensor) {
    const int position = reference.producer(tensor);
    return !writer_roles.contains(position) &&
           (only_moves(reference.role(position)) || !matching.matches.contains(tensor.id));
  };
  const std::vector<int> goals = goals_of(reference, other, matching);
  std::vector<LayerLabel> labels(goals.size());
  for (int layer = 0; layer < std::ssize(goals); ++layer) {
    if (goals[layer] < 0) {
      continue;
    }
    const bool writes_result = matching.writers.contains(layer);
    const Shares shares = shares_of(reference, reference.behind(goals[layer], is_absorbed),
                                    writes_result ? other.role(layer) : writer_roles.at(goals[layer]));
    labels[layer].writes_result = writes_result;
    for (const int position : writes_result ? shares.last : suiting(reference, shares.steps, other.role(layer))) {
      labels[layer].operations.push_back(reference.graph().operations[position]);
    }
  }
  return labels;
}

}  // namespace npuscope
