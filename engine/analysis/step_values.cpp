#include "analysis/step_values.h"

#include <algorithm>
#include <span>

#include "analysis/float_reference.h"
#include "analysis/roles.h"
#include "analysis/runnable.h"
#include "analysis/traced_graph.h"
#include "base/error.h"
#include "base/text.h"
#include "simulate/module_simulator.h"

namespace npuscope {
namespace {

// Without state, the earlier ones change nothing.
std::span<const std::vector<ArrayRef>> that_matter(const Frames& frames, const Graph& graph) {
  return has_state(graph) || frames.empty() ? std::span(frames) : std::span(frames).last(1);
}

TensorRef with_id(const Graph& graph, int id) {
  const Tensors tensors = graph.tensors();
  const auto found = std::ranges::find(tensors, id, &Tensor::id);
  return found == tensors.end() ? nullptr : *found;
}

}  // namespace

ArrayRef StepValues::find(const Tensor& tensor) const {
  const auto found = tensors.find(tensor.id);
  return found == tensors.end() ? tensor.constant : found->second;
}

StepValues values_at(const Step& step, const Frames& frames, const Progress& progress) {
  const Graph& graph = step.module.main();
  const Module runnable = runnable_part(step.module);
  StepValues values{
      last_inference(*make_simulator({runnable}), that_matter(frames, graph), Keep::everything, progress).tensors};
  if ((!step.plan && !step.program) || runnable.main().operations.size() < graph.operations.size()) {
    return values;
  }
  // A program's file numbers its tensors anew.
  const Inference real = last_inference(*make_simulator(step), that_matter(frames, graph),
                                        step.program ? Keep::outputs : Keep::everything, progress);
  for (const auto& [id, value] : real.tensors) {
    values.tensors[id] = value;
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    values.tensors[graph.outputs[i]->id] = real.outputs.at(i);
  }
  if (step.program) {
    values.remark = "The model's outputs are the command stream's; other tensors are the graph's.";
  }
  return values;
}

StepValues values_at(const Module& compiled, const Dataflow& flow, const Frames& frames, const Progress& progress) {
  const Module runnable = runnable_part(compiled);
  ModuleSimulator simulator(runnable, UnknownOperators::refuse);
  Inference inference = last_inference(simulator, that_matter(frames, compiled.main()), Keep::everything, progress);
  if (inference.outputs.size() != flow.graph.outputs.size()) {
    inference.outputs.clear();
  }
  const TracedGraph traced(flow, inference);
  StepValues values;
  for (const TensorRef& tensor : flow.graph.tensors()) {
    if (const ArrayRef value = traced.value(*tensor); value && value->size() == tensor->size()) {
      values.tensors[tensor->id] = value;
    } else if (std::optional<Bytes> left = tensor->is_variable ? simulator.left_at(*tensor) : std::nullopt) {
      values.tensors[tensor->id] = share(Array{tensor->element(), tensor->shape(), std::move(*left)});
    }
  }
  return values;
}

StepValues float_values(const Module& source, const Frames& frames, const Progress& progress) {
  FloatReference reference(source);
  StepValues values{last_inference(reference, that_matter(frames, source.main()), Keep::everything, progress).tensors};
  if (const std::vector<std::string>& kept = reference.kept_in_integers(); !kept.empty()) {
    values.remark = fmt::format("The float run kept {} in integers, the first being {}. ",
                                count_of(std::ssize(kept), "operator"), kept.front());
  }
  if (const std::vector<std::string>& given = reference.given_a_relu(); !given.empty()) {
    values.remark += fmt::format("The float run gave a ReLU to {} whose range starts at 0.",
                                 count_of(std::ssize(given), "operator"));
  }
  return values;
}

TensorRef same_elements(const Graph& graph, const TensorRef& tensor, const Graph& other) {
  constexpr std::size_t most_shapes = 16;
  Tensors shapes{tensor};
  for (std::size_t next = 0; next < shapes.size() && next < most_shapes; ++next) {
    const TensorRef wanted = shapes[next];
    TensorRef found = with_id(other, wanted->id);
    if (found && found->size() == tensor->size() && found->element() == tensor->element()) {
      return found;
    }
    for (const OperationRef& operation : graph.operations) {
      const bool reads = !operation->inputs.empty() && operation->inputs.front() == wanted;
      const bool writes = !operation->outputs.empty() && operation->outputs.front() == wanted;
      if ((reads || writes) && role_of(*operation) == Role::reshape) {
        const TensorRef& neighbour = reads ? operation->output() : operation->input();
        if (std::ranges::count(shapes, neighbour) == 0) {
          shapes.push_back(neighbour);
        }
      }
    }
  }
  return nullptr;
}

}  // namespace npuscope
