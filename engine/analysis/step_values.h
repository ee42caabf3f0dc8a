#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/dataflow.h"
#include "base/error.h"
#include "simulate/simulator.h"

// What every tensor of a first graph holds in the last of several inferences, with state carried between them.
namespace npuscope {

// `runner` is a simulator or a float reference, and `keep` is for the last frame.
template <class Runner>
Inference last_inference(Runner&& runner, std::span<const std::vector<ArrayRef>> frames, Keep keep,
                         const Progress& progress) {
  require(!frames.empty(), "there are no inputs");
  for (const std::vector<ArrayRef>& inputs : frames.first(frames.size() - 1)) {
    runner.run(inputs, Keep::outputs, progress);
  }
  return runner.run(frames.back(), keep, progress);
}

struct StepValues {
  Values tensors;      // without those that depend on an operator that cannot be simulated
  std::string remark;  // what a reader should know of how they were made; may be empty

  // Null if it is not known.
  [[nodiscard]] ArrayRef find(const Tensor& tensor) const;
};

// The graph gives the inner tensors. What the step's plan or program gives takes their place.
StepValues values_at(const Step& step, const Frames& frames, const Progress& progress = {});

// For the recovered layers of a compiled file. A variable has its value after the inference.
StepValues values_at(const Module& compiled, const Dataflow& flow, const Frames& frames, const Progress& progress = {});

// From float_reference.h.
StepValues float_values(const Module& source, const Frames& frames, const Progress& progress = {});

// The tensor of `other` with the same elements as `tensor` of `graph`, perhaps in another shape. Both graphs are steps
// of one compilation. Null if there is none.
TensorRef same_elements(const Graph& graph, const TensorRef& tensor, const Graph& other);

}  // namespace npuscope
