#include "operators/tosa/layout.h"

#include <algorithm>

#include "kernels/movement.h"
#include "operators/checks.h"
#include "operators/tosa/rules.h"
#include "operators/view/views.h"

namespace npuscope::tosa {
namespace {

// The shape of the input whose elements are moved.
Shape moved_shape(const Operation& operation, std::size_t operands) {
  require_operands(operation, operands);
  const Tensor& input = *operation.input();
  require_same_element(input, *operation.output());
  require_sized(input.element());
  return input.shape();
}

}  // namespace

Shape Concat::infer(const Operation& operation) const {
  require_operands(operation, operation.inputs.size());
  checked_axis(axis, *operation.input());
  return view::Concat{axis}.infer(operation);
}

Array Concat::evaluate(const Call& call) const { return view::Concat{axis}.evaluate(call); }

Shape Pad::infer(const Operation& operation) const {
  Shape shape = moved_shape(operation, 3);
  require_single(*operation.input(2), "pad_const");
  require_same_element(*operation.input(2), *operation.input());
  const Shape padding = operation.constant_input(1);
  require_list("padding", padding, 2 * shape.size(), 0);
  for (std::size_t i = 0; i < padding.size(); ++i) {
    shape[i / 2] += padding[i];
  }
  return shape;
}

Array Pad::evaluate(const Call& call) const {
  const Shape padding = call.operation.constant_input(1);
  Shape origin(call.input().rank());
  for (std::size_t axis = 0; axis < origin.size(); ++axis) {
    origin[axis] = padding[2 * axis];
  }
  const Array filler{call.value(2).type, {}, call.value(2).bytes};
  return kernels::paste(call.value(), origin, kernels::broadcast_to(filler, call.output().shape()));
}

Shape Reshape::infer(const Operation& operation) const {
  const std::int64_t elements = element_count(moved_shape(operation, 2));
  const Shape given = operation.constant_input(1);
  Shape shape = given;
  // MLIR lets one size be −1, for whatever is left.
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = elements / std::max<std::int64_t>(element_count(shape), 1);
  }
  require(element_count(shape) == elements, "its input has {} elements, which do not fill the shape {}", elements,
          shape_text(given));
  return shape;
}

Array Reshape::evaluate(const Call& call) const { return view::Reshape{}.evaluate(call); }

Shape Reverse::infer(const Operation& operation) const {
  checked_axis(axis, *operation.input());
  return moved_shape(operation, 1);
}

Array Reverse::evaluate(const Call& call) const {
  const Shape& shape = call.input().shape();
  Shape begin(shape.size(), 0);
  Shape step(shape.size(), 1);
  begin[axis] = shape[axis] - 1;
  step[axis] = -1;
  return kernels::slice(call.value(), begin, step, shape);
}

Shape Slice::infer(const Operation& operation) const {
  const std::size_t rank = moved_shape(operation, 3).size();
  const view::Slice slice{operation.constant_input(1), operation.constant_input(2), Shape(rank, 1)};
  require_list("start", slice.begin, rank, 0);
  require_list("size", slice.size, rank, 1);
  return slice.infer(operation);
}

Array Slice::evaluate(const Call& call) const {
  return kernels::slice(call.value(), call.operation.constant_input(1), Shape(call.input().rank(), 1),
                        call.operation.constant_input(2));
}

Shape Tile::infer(const Operation& operation) const {
  Shape shape = moved_shape(operation, 2);
  const Shape multiples = operation.constant_input(1);
  require_list("multiples", multiples, shape.size(), 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] *= multiples[axis];
  }
  return shape;
}

Array Tile::evaluate(const Call& call) const {
  const Shape multiples = call.operation.constant_input(1);
  Array result = call.value();
  for (std::size_t axis = 0; axis < multiples.size(); ++axis) {
    Shape shape = result.shape;
    const std::int64_t outer = element_count(shape, 0, axis);
    const std::int64_t inner = element_count(shape, axis, shape.size());
    result.shape = {outer, 1, inner};
    result = kernels::broadcast_to(result, {outer, multiples[axis], inner});
    shape[axis] *= multiples[axis];
    result.shape = std::move(shape);
  }
  return result;
}

Shape Transpose::infer(const Operation& operation) const {
  require_operands(operation, 1);
  return view::Transpose{perms}.infer(operation);
}

Array Transpose::evaluate(const Call& call) const { return kernels::transpose(call.value(), perms); }

Shape Identity::infer(const Operation& operation) const { return moved_shape(operation, 1); }

Array Identity::evaluate(const Call& call) const { return call.value(); }

}  // namespace npuscope::tosa
