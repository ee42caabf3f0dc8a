#include "backend/segments.h"

#include <algorithm>
#include <iterator>

namespace npuscope::backend {

std::vector<Segment> segments_of(const Graph& graph) {
  std::vector<Segment> segments;
  std::set<int> local;  // tensors that the current segment has written or already lists as inputs
  std::set<int> crossing;
  for (const OperationRef& operation : graph.operations) {
    if (segments.empty() || operation->stays_on_cpu || segments.back().is_on_cpu()) {
      segments.emplace_back();
      local.clear();
    }
    segments.back().operations.push_back(operation);
    for (const TensorRef& input : operation->inputs) {
      if (input && !input->constant && local.insert(input->id).second) {
        segments.back().inputs.push_back(input);
        crossing.insert(input->id);
      }
    }
    for (const TensorRef& output : operation->outputs) {
      local.insert(output->id);
    }
  }
  for (const TensorRef& output : graph.outputs) {
    crossing.insert(output->id);
  }
  for (Segment& segment : segments) {
    for (const OperationRef& operation : segment.operations) {
      std::ranges::copy_if(operation->outputs, std::back_inserter(segment.outputs),
                           [&](const TensorRef& output) { return crossing.contains(output->id); });
    }
  }
  return segments;
}

}  // namespace npuscope::backend
