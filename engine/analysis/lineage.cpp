#include "analysis/lineage.h"

#include <algorithm>
#include <set>

namespace npuscope {
namespace {

// Moves the ids in `followed` from one side of each rewrite to the other. `graph` is the one on that other side.
template <class Iterator>
std::optional<Relatives> cross_pass(Iterator rewrite, const Iterator& end, Operations Rewrite::* own,
                                    Operations Rewrite::* other, const Graph& graph, std::set<int>& followed) {
  std::optional<Relatives> relatives;
  std::set<int> reached;
  for (; rewrite != end; ++rewrite) {
    const Operations& others = (*rewrite).*other;
    bool is_crossed = false;
    for (const OperationRef& operation : (*rewrite).*own) {
      if (followed.contains(operation->id) && std::ranges::count(others, operation->id, &Operation::id) == 0) {
        followed.erase(operation->id);
        is_crossed = true;
      }
    }
    if (!is_crossed) {
      continue;
    }
    if (!relatives || rewrite->promise.steps > relatives->promise.steps) {
      relatives = Relatives{.promise = rewrite->promise};
    }
    for (const OperationRef& operation : others) {
      followed.insert(operation->id);
      reached.insert(operation->id);
    }
  }
  if (relatives) {
    std::ranges::copy_if(graph.operations, std::back_inserter(relatives->operations),
                         [&](const OperationRef& operation) { return reached.contains(operation->id); });
  }
  return relatives;
}

}  // namespace

std::vector<Relatives> ancestors(std::span<const Stage> stages, const Operation& operation) {
  std::vector<Relatives> line;
  std::set<int> followed{operation.id};
  for (std::size_t stage = stages.size(); stage-- > 1;) {
    const std::vector<Rewrite>& rewrites = stages[stage].record.rewrites;
    if (auto relatives = cross_pass(rewrites.rbegin(), rewrites.rend(), &Rewrite::added, &Rewrite::removed,
                                    stages[stage - 1].step.module.main(), followed)) {
      relatives->stage = stage;
      line.push_back(std::move(*relatives));
    }
  }
  return line;
}

std::vector<Relatives> descendants(std::span<const Stage> stages, const Operation& operation) {
  std::vector<Relatives> line;
  std::set<int> followed{operation.id};
  for (std::size_t stage = 1; stage < stages.size(); ++stage) {
    const std::vector<Rewrite>& rewrites = stages[stage].record.rewrites;
    if (auto relatives = cross_pass(rewrites.begin(), rewrites.end(), &Rewrite::removed, &Rewrite::added,
                                    stages[stage].step.module.main(), followed)) {
      relatives->stage = stage;
      line.push_back(std::move(*relatives));
    }
  }
  return line;
}

const Refusal* refusal_of(std::span<const Stage> stages, const Operation& operation) {
  const Operations& last = stages.back().step.module.main().operations;
  const auto same = std::ranges::find(last, operation.id, &Operation::id);
  const std::optional<Refusal>& refusal =
      operation.stays_on_cpu || same == last.end() ? operation.stays_on_cpu : (*same)->stays_on_cpu;
  return refusal ? &*refusal : nullptr;
}

}  // namespace npuscope
