#include "analysis/partial_pass.h"

#include <algorithm>
#include <list>
#include <map>
#include <span>

namespace npuscope {

Module after_rewrites(Module before, const Record& record, std::size_t count) {
  Operations& operations = before.graphs.front().operations;
  std::list<OperationRef> order(operations.begin(), operations.end());
  std::map<int, std::list<OperationRef>::iterator> places;
  for (auto place = order.begin(); place != order.end(); ++place) {
    places[(*place)->id] = place;
  }
  std::map<int, TensorRef> substitutes;
  for (const Rewrite& rewrite : std::span(record.rewrites).first(count)) {
    const auto next = std::next(places.at(rewrite.removed.back()->id));
    for (const OperationRef& operation : rewrite.removed) {
      order.erase(places.at(operation->id));
    }
    for (const OperationRef& operation : rewrite.added) {
      places[operation->id] = order.insert(next, operation);
      before.next_operation_id = std::max(before.next_operation_id, operation->id + 1);
    }
    for (std::size_t i = 0; i < rewrite.before.size(); ++i) {
      if (rewrite.before[i] != rewrite.after[i]) {
        substitutes[rewrite.before[i]->id] = rewrite.after[i];
      }
    }
  }
  const auto is_substituted = [&](const TensorRef& input) { return input && substitutes.contains(input->id); };
  operations.assign(order.begin(), order.end());
  for (OperationRef& operation : operations) {
    if (std::ranges::any_of(operation->inputs, is_substituted)) {
      Operation rewired = *operation;
      for (TensorRef& input : rewired.inputs) {
        input = is_substituted(input) ? substitutes.at(input->id) : input;
      }
      operation = share(std::move(rewired));
    }
  }
  return before;
}

}  // namespace npuscope
