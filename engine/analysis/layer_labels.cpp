#include "analysis/layer_labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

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
    goals[operation->id] = goals[operation->id] < 0 ? goal_before(*operation) : goals[operation->id];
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

}  // namespace

std::vector<LayerLabel> label_layers(const TracedGraph& reference, const TracedGraph& other, const Matching& matching) {
  std::set<int> written;
  for (const auto& [theirs, ours] : matching.writers) {
    written.insert(ours);
  }
  // An operator whose result no layer writes was fused into a later one, or lowered together with it.
  const auto is_absorbed = [&](const Tensor& tensor) {
    const int position = reference.producer(tensor);
    return !written.contains(position) &&
           (only_moves(reference.role(position)) || !matching.matches.contains(tensor.id));
  };
  const std::vector<int> goals = goals_of(reference, other, matching);
  std::vector<std::vector<int>> chosen(goals.size());
  std::set<int> has_own_layer;
  std::vector<LayerLabel> labels(goals.size());
  for (int layer = 0; layer < std::ssize(goals); ++layer) {
    if (goals[layer] < 0) {
      continue;
    }
    chosen[layer] = reference.behind(goals[layer], is_absorbed);
    labels[layer].writes_result = matching.writers.contains(layer);
    if (!labels[layer].writes_result) {
      chosen[layer] = suiting(reference, chosen[layer], other.role(layer));
      if (other.role(layer) == Role::weighted && chosen[layer].size() == 1) {
        has_own_layer.insert(chosen[layer].front());
      }
    }
  }
  for (int layer = 0; layer < std::ssize(goals); ++layer) {
    if (labels[layer].writes_result) {
      std::erase_if(chosen[layer], [&](int position) {
        return position != goals[layer] &&
               (has_own_layer.contains(position) || reference.role(position) == Role::reshape);
      });
      chosen[layer] =
          suiting(reference, chosen[layer],
                  other.role(layer) == Role::movement && only_moves(reference.role(goals[layer])) ? Role::movement
                                                                                                  : Role::other);
    }
    for (const int position : chosen[layer]) {
      labels[layer].operations.push_back(reference.graph().operations[position]);
    }
  }
  return labels;
}

std::string title_of(const Operations& operations) {
  std::string title;
  for (const OperationRef& operation : operations) {
    title += fmt::format("{}#{} {}", title.empty() ? "" : " + ", operation->id, printable(operation->op.title()));
  }
  return title;
}

}  // namespace npuscope
