#include "operators/tfl/logic.h"

#include <array>

#include "numerics/multiplier.h"
#include "operators/checks.h"
#include "operators/tfl/spread.h"

namespace npuscope::tfl {
namespace {

template <class Value>
bool holds(Comparison::Kind kind, Value a, Value b) {
  switch (kind) {
    case Comparison::Kind::equal: return a == b;
    case Comparison::Kind::not_equal: return a != b;
    case Comparison::Kind::less: return a < b;
    case Comparison::Kind::less_equal: return a <= b;
    case Comparison::Kind::greater: return a > b;
    default: return a >= b;
  }
}

// TFLite compares quantised values as reals with 8 fraction bits, so close ones count as equal.
std::vector<std::int64_t> comparable(const Call& call, std::size_t input) {
  const Tensor& tensor = call.input(input);
  std::vector<std::int64_t> values = spread<std::int64_t>(call, input);
  if (is_quantized(tensor.element())) {
    const Multiplier multiplier = Multiplier::of(tensor.scale());
    for (std::int64_t& value : values) {
      value = scale((value - tensor.zero()) * 256, multiplier, Rounding::twice);
    }
  }
  return values;
}

Shape condition_shape(const Select& select, const Operation& operation) {
  Shape shape = operation.input(0)->shape();
  if (!select.is_second_version && shape.size() == 1) {
    shape.resize(std::max<std::size_t>(operation.input(1)->rank(), 1), 1);
  }
  return shape;
}

}  // namespace

std::string_view Comparison::name() const {
  constexpr auto names = std::to_array<std::string_view>(
      {"tfl.equal", "tfl.not_equal", "tfl.less", "tfl.less_equal", "tfl.greater", "tfl.greater_equal"});
  return names.at(static_cast<std::size_t>(kind));
}

Shape Comparison::infer(const Operation& operation) const {
  require_same_element(*operation.input(0), *operation.input(1));
  require_element(*operation.output(), {DataType::boolean});
  for (const TensorRef& input : {operation.input(0), operation.input(1)}) {
    require_element(*input,
                    {DataType::f32, DataType::i32, DataType::i64, DataType::i8, DataType::u8, DataType::boolean});
    require<Unsupported>(!is_quantized(input->element()) || input->scale() < 1,
                         "TFLite compares quantised values only if their scales are below 1");
  }
  return broadcast(operation.input(0)->shape(), operation.input(1)->shape());
}

Array Comparison::evaluate(const Call& call) const {
  const auto compare = [&](auto a, auto b) { return holds(kind, a, b); };
  if (call.input().element() == DataType::f32) {
    return call.result(map_pairs<float>(call, compare));
  }
  std::vector<std::int64_t> values = comparable(call, 0);
  std::ranges::transform(values, comparable(call, 1), values.begin(), compare);
  return call.result(values);
}

std::string_view Logical::name() const {
  constexpr auto names = std::to_array<std::string_view>({"tfl.logical_and", "tfl.logical_or", "tfl.logical_not"});
  return names.at(static_cast<std::size_t>(kind));
}

Shape Logical::infer(const Operation& operation) const {
  const Tensor& first = *operation.input();
  const Tensor& second = *operation.input(kind == Kind::negation ? 0 : 1);
  for (const Tensor* tensor : {&first, &second, operation.output().get()}) {
    require_element(*tensor, {DataType::boolean});
  }
  return broadcast(first.shape(), second.shape());
}

Array Logical::evaluate(const Call& call) const {
  if (kind != Kind::negation) {
    return call.result(kind == Kind::both ? map_pairs<std::int32_t>(call, std::logical_and())
                                          : map_pairs<std::int32_t>(call, std::logical_or()));
  }
  std::vector<std::int32_t> values = call.value().as<std::int32_t>();
  std::ranges::transform(values, values.begin(), std::logical_not());
  return call.result(values);
}

Shape Select::infer(const Operation& operation) const {
  const Tensor& output = *operation.output();
  require_element(*operation.input(0), {DataType::boolean});
  require_numeric(output.element());
  require_same_element(*operation.input(1), output);
  require_same_element(*operation.input(2), output);
  return broadcast(condition_shape(*this, operation),
                   broadcast(operation.input(1)->shape(), operation.input(2)->shape()));
}

Array Select::evaluate(const Call& call) const {
  const Shape shape = infer(call.operation);
  const Bytes conditions =
      kernels::broadcast_to({DataType::boolean, condition_shape(*this, call.operation), call.value(0).bytes}, shape)
          .bytes;
  const Array if_true = kernels::broadcast_to(call.value(1), shape);
  Array result = kernels::broadcast_to(call.value(2), shape);
  const std::size_t width = size_of(result.type);
  for (std::size_t i = 0; i < result.bytes.size(); ++i) {
    result.bytes[i] = conditions[i / width] != 0 ? if_true.bytes[i] : result.bytes[i];
  }
  return result;
}

}  // namespace npuscope::tfl
