#include "analysis/tensor_values.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "simulate/simulator.h"

namespace npuscope {
namespace {

ArrayRef value_of(Module module, const TensorRef& tensor, const std::vector<ArrayRef>& inputs,
                  const Progress& progress) {
  Graph& graph = module.graphs.front();
  require(std::ranges::count(graph.tensors(), tensor) > 0, "{} is not in the model's first graph", tensor->label());
  while (!graph.operations.empty() && std::ranges::count(graph.operations.back()->outputs, tensor) == 0) {
    graph.operations.pop_back();
  }
  graph.outputs = {tensor};
  graph.states.clear();
  return simulate({std::move(module)}, inputs, Keep::outputs, progress).outputs.front();
}

}  // namespace

double TensorValues::real(std::int64_t index) const {
  const Quantization& quantization = tensor->type.quantization;
  if (quantization.empty()) {
    return stored[index];
  }
  const Shape position = coordinates_of(index, tensor->shape());
  const bool has_axis = quantization.axis >= 0 && quantization.axis < std::ssize(position);
  const std::size_t channel = has_axis ? position[quantization.axis] % quantization.scales.size() : 0;
  const std::int64_t zero = channel < quantization.zero_points.size() ? quantization.zero_points[channel] : 0;
  return quantization.scales[channel] * (stored[index] - static_cast<double>(zero));
}

TensorValues tensor_values(const Module& module, const TensorRef& tensor, const std::vector<ArrayRef>& inputs,
                           const Progress& progress) {
  const DataType type = tensor->element();
  require(is_numeric(type), "{} holds {}, which cannot be shown as numbers", tensor->label(), name_of(type));
  const ArrayRef value = tensor->constant ? tensor->constant : value_of(module, tensor, inputs, progress);
  TensorValues values{tensor, value->as<double>()};
  bool is_first = true;
  for (const double stored : values.stored) {
    if (std::isfinite(stored)) {
      values.lowest = is_first ? stored : std::min(values.lowest, stored);
      values.highest = is_first ? stored : std::max(values.highest, stored);
      is_first = false;
    }
  }
  if (is_quantized(type)) {
    values.saturated = std::ranges::count(values.stored, static_cast<double>(lowest_of(type))) +
                       std::ranges::count(values.stored, static_cast<double>(highest_of(type)));
  }
  return values;
}

}  // namespace npuscope
