#include "analysis/watch_tensors.h"

#include <algorithm>

#include "analysis/runnable.h"
#include "simulate/simulator.h"

namespace npuscope {

void watch_tensors(Module module, const Tensors& tensors, const std::vector<std::vector<ArrayRef>>& frames,
                   const std::function<void(const std::vector<ArrayRef>&)>& seen, const Progress& progress) {
  Graph& graph = module.graphs.front();
  // What comes later matters only through the state, and may be an operator that cannot be simulated.
  if (frames.size() == 1 || !has_state(module.main())) {
    const auto is_watched = [&](const TensorRef& output) {
      return std::ranges::count(tensors, output->id, &Tensor::id) > 0;
    };
    while (!graph.operations.empty() && std::ranges::none_of(graph.operations.back()->outputs, is_watched)) {
      graph.operations.pop_back();
    }
    graph.states.clear();
  }
  graph.outputs = tensors;
  const Step step{std::move(module)};
  const std::unique_ptr<Simulator> simulator = make_simulator(step);
  for (const std::vector<ArrayRef>& frame : frames) {
    seen(simulator->run(frame, Keep::outputs, progress).outputs);
  }
}

ArrayRef value_in_last_frame(const Module& module, const TensorRef& tensor, std::vector<std::vector<ArrayRef>> frames,
                             const Progress& progress) {
  if (frames.size() > 1 && !has_state(module.main())) {
    frames.erase(frames.begin(), frames.end() - 1);
  }
  ArrayRef last;
  watch_tensors(
      module, {tensor}, frames, [&](const std::vector<ArrayRef>& values) { last = values.front(); }, progress);
  return last;
}

}  // namespace npuscope
