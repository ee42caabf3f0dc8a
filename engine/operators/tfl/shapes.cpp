#include "operators/tfl/shapes.h"

#include <cmath>

#include "kernels/movement.h"
#include "operators/checks.h"
#include "operators/tfl/no_result.h"

namespace npuscope::tfl {
namespace {

// Real is what the number of steps is worked out in.
template <class Value, class Real>
Array progression(const Call& call) {
  Value value = call.value(0).as<Value>().front();
  const Value limit = call.value(1).as<Value>().front();
  const Value step = call.value(2).as<Value>().front();
  const Real count = std::ceil(static_cast<Real>(limit - value) / static_cast<Real>(step));
  require<NoResult>(count == static_cast<Real>(call.output().size()),
                    "the range from {} to {} in steps of {} does not fill its output of {}", value, limit, step,
                    call.output().size());
  std::vector<Value> values(call.output().size());
  for (Value& element : values) {
    element = std::exchange(value, value + step);
  }
  return call.result(values);
}

}  // namespace

Shape ShapeOf::infer(const Operation& operation) const {
  require_element(*operation.output(), {DataType::i32, DataType::i64});
  return {std::ssize(operation.input()->shape())};
}

Array ShapeOf::evaluate(const Call& call) const { return call.result(call.input().shape()); }

Shape ZerosLike::infer(const Operation& operation) const {
  require_numeric(operation.output()->element());
  return operation.input()->shape();
}

Array ZerosLike::evaluate(const Call& call) const {
  return Array::zeros(call.output().element(), call.output().shape());
}

Shape Broadcast::infer(const Operation& operation) const {
  const Tensor& value = *operation.input(is_fill ? 1 : 0);
  const Tensor& dimensions = *operation.input(is_fill ? 0 : 1);
  require_numeric(value.element());
  require_same_element(value, *operation.output());
  require_element(dimensions, {DataType::i32, DataType::i64});
  Shape shape = dimensions.constant ? dimensions.constant->as<std::int64_t>() : operation.output()->shape();
  require(is_fill ? value.size() == 1 : broadcast(value.shape(), shape) == shape, "{} cannot fill the shape {}",
          type_text(value.type), shape_text(shape));
  return shape;
}

Array Broadcast::evaluate(const Call& call) const {
  const Shape wanted = call.value(is_fill ? 0 : 1).as<std::int64_t>();
  const Shape& declared = call.output().shape();
  require<NoResult>(wanted == declared, "it is given the shape {}, but its output has {}", shape_text(wanted),
                    shape_text(declared));
  return kernels::broadcast_to(is_fill ? Array{call.value(1).type, {}, call.value(1).bytes} : call.value(0), declared);
}

Shape Progression::infer(const Operation& operation) const {
  require_element(*operation.output(), {DataType::i32, DataType::f32});
  for (std::size_t i = 0; i < 3; ++i) {
    require_same_element(*operation.input(i), *operation.output());
    require(operation.input(i)->size() == 1, "input {} has {} elements, not one", i, operation.input(i)->size());
  }
  return {operation.output()->size()};
}

Array Progression::evaluate(const Call& call) const {
  return call.output().element() == DataType::f32 ? progression<float, float>(call)
                                                  : progression<std::int64_t, double>(call);
}

}  // namespace npuscope::tfl
