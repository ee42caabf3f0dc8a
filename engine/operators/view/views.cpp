#include "operators/view/views.h"

#include <algorithm>
#include <numeric>

#include "base/limits.h"
#include "kernels/movement.h"
#include "operators/checks.h"

namespace npuscope::view {
namespace {

const Shape& moved_shape(const Operation& operation, std::size_t input = 0) {
  const Tensor& tensor = *operation.input(input);
  require_same_element(tensor, *operation.output());
  require_sized(tensor.element());
  return tensor.shape();
}

void require_one_per_axis(const Shape& values, const Shape& shape, std::string_view what) {
  require(values.size() == shape.size(), "{} {} are given for {} axes", values.size(), what, shape.size());
  for (const std::int64_t value : values) {
    require(value >= -limits::tensor_elements && value <= limits::tensor_elements, "{} is too large among the {}",
            value, what);
  }
}

}  // namespace

Shape Reshape::infer(const Operation& operation) const {
  const std::int64_t elements = element_count(moved_shape(operation));
  require(elements == operation.output()->size(), "its input has {} elements, but its output has {}", elements,
          operation.output()->size());
  return operation.output()->shape();
}

Array Reshape::evaluate(const Call& call) const {
  return {call.value().type, call.output().shape(), call.value().bytes};
}

void Slice::fields(Fields& field) {
  field("begin", begin);
  field("size", size);
  field("step", step);
}

Shape Slice::infer(const Operation& operation) const {
  const Shape& shape = moved_shape(operation);
  require_one_per_axis(begin, shape, "starts");
  require_one_per_axis(size, shape, "sizes");
  require_one_per_axis(step, shape, "steps");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [first, last] = std::minmax({begin[axis], begin[axis] + (size[axis] - 1) * step[axis]});
    require(size[axis] == 0 || (size[axis] > 0 && step[axis] != 0 && first >= 0 && last < shape[axis]),
            "{} elements from {} in steps of {} do not lie in axis {} of {}", size[axis], begin[axis], step[axis], axis,
            shape_text(shape));
  }
  return size;
}

Array Slice::evaluate(const Call& call) const { return kernels::slice(call.value(), begin, step, size); }

Shape Transpose::infer(const Operation& operation) const {
  const Shape& shape = moved_shape(operation);
  Shape axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  require(std::ranges::is_permutation(order, axes), "{} is not an order of {} axes", shape_text(order), shape.size());
  Shape result;
  for (const std::int64_t axis : order) {
    result.push_back(shape[axis]);
  }
  return result;
}

Array Transpose::evaluate(const Call& call) const { return kernels::transpose(call.value(), order); }

Shape Concat::infer(const Operation& operation) const {
  Shape result = moved_shape(operation);
  const std::size_t joined = resolve_axis(axis, result.size());
  for (std::size_t i = 1; i < operation.inputs.size(); ++i) {
    Shape part = moved_shape(operation, i);
    const std::int64_t length = part.size() == result.size() ? std::exchange(part[joined], result[joined]) : 0;
    require(part == result, "input {} has the shape {}, which cannot join {} along axis {}", i,
            shape_text(operation.input(i)->shape()), shape_text(operation.input()->shape()), axis);
    result[joined] += length;
  }
  return result;
}

Array Concat::evaluate(const Call& call) const {
  std::vector<const Array*> parts;
  parts.reserve(call.values.size());
  for (const ArrayRef& part : call.values) {
    parts.push_back(part.get());
  }
  return kernels::concatenate(parts, resolve_axis(axis, call.input().rank()));
}

void Pad::fields(Fields& field) {
  field("before", before);
  field("after", after);
  field("value", value);
}

Shape Pad::infer(const Operation& operation) const {
  Shape shape = moved_shape(operation);
  require_one_per_axis(before, shape, "paddings");
  require_one_per_axis(after, shape, "paddings");
  require_fits("the padding's value", value, operation.input()->element());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    require(before[axis] >= 0 && after[axis] >= 0, "the padding of axis {} is negative", axis);
    shape[axis] += before[axis] + after[axis];
  }
  return shape;
}

Array Pad::evaluate(const Call& call) const {
  const Array element = Array::of(call.value().type, {}, std::vector{value});
  return kernels::paste(call.value(), before, kernels::broadcast_to(element, call.output().shape()));
}

}  // namespace npuscope::view
