#include "operators/tfl/arg_extreme.h"

#include "operators/checks.h"

namespace npuscope::tfl {

std::size_t ArgExtreme::axis(const Operation& operation) const {
  const Shape axes = operation.constant_input(1);
  require(axes.size() == 1, "it needs exactly one axis");
  return resolve_axis(axes.front(), operation.input()->rank());
}

Shape ArgExtreme::infer(const Operation& operation) const {
  require_element(*operation.input(), {DataType::f32, DataType::i8, DataType::u8, DataType::i16, DataType::i32});
  require_element(*operation.output(), {DataType::i32, DataType::i64});
  Shape shape = operation.input()->shape();
  const auto reduced = shape.begin() + static_cast<std::ptrdiff_t>(axis(operation));
  require(*reduced > 0, "its axis is empty");
  // TFLite Micro also takes an output that keeps the axis.
  *reduced = 1;
  if (shape != operation.output()->shape()) {
    shape.erase(reduced);
  }
  return shape;
}

Array ArgExtreme::evaluate(const Call& call) const {
  const Shape& shape = call.input().shape();
  const std::size_t reduced = axis(call.operation);
  const std::int64_t inner = element_count(shape, reduced + 1, shape.size());
  const std::vector<double> values = call.value().as<double>();
  std::vector<std::int64_t> indices(call.output().size());
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    const auto value = [&](std::int64_t index) {
      return values[(i / inner * shape[reduced] + index) * inner + i % inner];
    };
    for (std::int64_t index = 1; index < shape[reduced]; ++index) {
      if (smallest ? value(index) < value(indices[i]) : value(index) > value(indices[i])) {
        indices[i] = index;
      }
    }
  }
  return call.result(indices);
}

}  // namespace npuscope::tfl
