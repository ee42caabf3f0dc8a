#include "formats/tflite/static_values.h"

#include <algorithm>

#include "base/error.h"
#include "operators/tfl/shapes.h"

namespace npuscope::tflite {
namespace {

bool is_small(const TensorRef& tensor) { return tensor && tensor->size() <= 64; }

}  // namespace

ArrayRef StaticValues::value_of(const TensorRef& tensor) const {
  if (!is_small(tensor)) {
    return nullptr;
  }
  const auto known = values_.find(tensor->id);
  return known == values_.end() ? tensor->constant : known->second;
}

void StaticValues::learn(const Operation& operation) {
  std::vector<ArrayRef> values;
  values.reserve(operation.inputs.size());
  for (const TensorRef& input : operation.inputs) {
    values.push_back(value_of(input));
  }
  const bool has_operands = operation.op.as<tfl::ShapeOf>() != nullptr || std::ranges::count(values, nullptr) == 0;
  if (!has_operands || operation.op.traits().has_effects || !std::ranges::all_of(operation.outputs, is_small)) {
    return;
  }
  try {
    values = evaluate(operation, values);
  } catch (const InputError&) {
    return;  // Running the model reports it.
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    values_[operation.outputs[i]->id] = values[i];
  }
}

bool StaticValues::substitute(Operation& operation, int& next_tensor_id) const {
  bool has_changed = false;
  for (TensorRef& input : operation.inputs) {
    if (input && values_.contains(input->id)) {
      input = share(Tensor{.id = next_tensor_id++, .type = input->type, .constant = values_.at(input->id)});
      has_changed = true;
    }
  }
  return has_changed;
}

}  // namespace npuscope::tflite
