#include "operators/tfl/joining.h"

#include "kernels/movement.h"
#include "operators/centred.h"
#include "operators/checks.h"
#include "operators/tfl/mapping.h"
#include "operators/view/views.h"

namespace npuscope::tfl {
namespace {

Array concatenated(const std::vector<Array>& parts, std::size_t axis) {
  std::vector<const Array*> pointers;
  pointers.reserve(parts.size());
  for (const Array& part : parts) {
    pointers.push_back(&part);
  }
  return kernels::concatenate(pointers, axis);
}

}  // namespace

void Concatenation::fields(Fields& field) {
  field("axis", axis);
  field("activation", activation, activation_names);
}

Shape Concatenation::infer(const Operation& operation) const {
  if (activation != Activation::none) {
    require_activation_type(operation);
  }
  return view::Concat{axis}.infer(operation);
}

std::vector<std::int64_t> concatenation_table(const Tensor& input, const Tensor& output) {
  if (input.element() != DataType::u8 || input.type.quantization.empty() ||
      input.type.quantization == output.type.quantization) {
    return {};
  }
  const float ratio = input.scale() * (1 / output.scale());
  const float offset = static_cast<float>(-input.zero()) * ratio;
  std::vector<std::int64_t> table(256);
  for (int stored = 0; stored < 256; ++stored) {
    table[stored] =
        std::clamp<std::int64_t>(nearest_step(static_cast<float>(stored) * ratio + offset) + output.zero(), 0, 255);
  }
  return table;
}

Array Concatenation::evaluate(const Call& call) const {
  std::vector<Array> rescaled(call.values.size());
  std::vector<const Array*> parts(call.values.size());
  for (std::size_t i = 0; i < call.values.size(); ++i) {
    parts[i] = &call.value(i);
    if (const std::vector<std::int64_t> table = concatenation_table(call.input(i), call.output()); !table.empty()) {
      Array& part = rescaled[i] = call.value(i);
      parts[i] = &part;
      std::ranges::transform(part.bytes, part.bytes.begin(), [&](std::uint8_t stored) { return table[stored]; });
    }
  }
  Array result = kernels::concatenate(parts, resolve_axis(axis, call.input().rank()));
  if (activation == Activation::none) {
    return result;
  }
  if (result.type == DataType::f32) {
    return activated(call, result.as<float>(), activation);
  }
  const std::vector<std::int32_t> steps = centred(result, call.output());
  return activated(call, std::vector<std::int64_t>(steps.begin(), steps.end()), activation);
}

void Pack::fields(Fields& field) {
  field("count", count);
  field("axis", axis);
}

Shape Pack::infer(const Operation& operation) const {
  require(count == std::ssize(operation.inputs), "its count is {}, but it has {} inputs", count,
          operation.inputs.size());
  Shape shape = operation.input()->shape();
  require_sized(operation.input()->element());
  for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
    require_same_element(*operation.input(i), *operation.output());
    require(operation.input(i)->shape() == shape, "input {} has the shape {}, but input 0 has {}", i,
            shape_text(operation.input(i)->shape()), shape_text(shape));
  }
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(new_axis(operation)), std::ssize(operation.inputs));
  return shape;
}

Array Pack::evaluate(const Call& call) const {
  const std::size_t position = new_axis(call.operation);
  std::vector<Array> parts;
  for (const ArrayRef& value : call.values) {
    Shape& shape = parts.emplace_back(*value).shape;
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(position), 1);
  }
  return concatenated(parts, position);
}

}  // namespace npuscope::tfl
