#include "analysis/flattened_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/roles.h"
#include "operators/tfl/joining.h"

namespace npuscope {
namespace {

bool has_one_scale(const Tensor& tensor) {
  const std::vector<float>& scales = tensor.type.quantization.scales;
  return is_quantized(tensor.element()) && scales.size() == 1 && scales[0] > 0 && std::isfinite(scales[0]);
}

// The tensor as it was before any QUANTIZE that the converter put between it and the concatenation.
TensorRef before_rescaling(TensorRef tensor, const std::map<int, OperationRef>& producers) {
  for (auto found = producers.find(tensor->id); found != producers.end(); found = producers.find(tensor->id)) {
    const Operation& producer = *found->second;
    const std::string name = producer.op.name();
    const bool keeps_values = name == "tfl.quantize" || name == "tfl.transpose" || role_of(producer) == Role::reshape;
    if (!keeps_values || !has_one_scale(*producer.input())) {
      break;
    }
    tensor = producer.input();
  }
  return tensor;
}

std::int64_t levels_left(const Tensor& input, const Tensor& output) {
  const auto rescaled = [&](std::int64_t stored) {
    const double steps = std::round(static_cast<double>(stored - input.zero()) * input.scale() / output.scale());
    return std::llround(std::clamp(steps + output.zero(), static_cast<double>(lowest_of(output.element())),
                                   static_cast<double>(highest_of(output.element()))));
  };
  return rescaled(highest_of(input.element())) - rescaled(lowest_of(input.element())) + 1;
}

}  // namespace

std::vector<FlattenedInput> flattened_inputs(const Graph& graph) {
  std::vector<FlattenedInput> found;
  std::map<int, OperationRef> producers;
  for (const OperationRef& operation : graph.operations) {
    if (operation->op.as<tfl::Concatenation>() != nullptr && has_one_scale(*operation->output())) {
      const Tensor& output = *operation->output();
      for (std::size_t i = 0; i < operation->inputs.size(); ++i) {
        const TensorRef& direct = operation->input(i);
        const TensorRef input = before_rescaling(direct, producers);
        // Only uint8 is rescaled by the concatenation itself.
        if (!has_one_scale(*input) || (input == direct && output.element() != DataType::u8)) {
          continue;
        }
        const std::int64_t all = std::int64_t{1}
                                 << (8 * std::min(size_of(input->element()), size_of(output.element())));
        if (const std::int64_t levels = levels_left(*input, output); levels <= all / 4) {
          found.push_back(
              {operation, i, levels,
               fmt::format("{} flattens its input {} ({}) from {} levels to {}: its step grows from {:.3g} "
                           "to {:.3g}. Keep that input apart, or bring the inputs to like ranges first",
                           operation->label(), i, input->label(), all, levels, input->scale(), output.scale())});
        }
      }
    }
    for (const TensorRef& output : operation->outputs) {
      producers.emplace(output->id, operation);
    }
  }
  std::ranges::stable_sort(found, {}, &FlattenedInput::levels);
  return found;
}

}  // namespace npuscope
