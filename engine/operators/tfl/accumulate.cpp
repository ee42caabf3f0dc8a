#include "operators/tfl/accumulate.h"

#include <algorithm>
#include <functional>

#include "operators/checks.h"
#include "operators/tfl/options.h"
#include "operators/tfl/reduce.h"

namespace npuscope::tfl {
namespace {

template <class Value>
std::vector<Value> sum_of_inputs(const Call& call) {
  std::vector<Value> sums(call.output().size());
  for (const ArrayRef& term : call.values) {
    std::ranges::transform(sums, term->as<Value>(), sums.begin(), std::plus());
  }
  return sums;
}

template <class Value, class Combine>
Array reduced(const Call& call, Value start, const Combine& combine) {
  const Shape kept = Reduce{}.kept_shape(call.operation);
  Strides strides = dense_strides(kept);
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    strides[axis] = kept[axis] == 1 ? 0 : strides[axis];
  }
  const std::vector<Value> values = call.value().as<Value>();
  std::vector<Value> results(element_count(kept), start);
  auto next = values.begin();
  for_each_offset(call.input().shape(), strides, 0,
                  [&](std::int64_t offset) { results[offset] = combine(results[offset], *next++); });
  return call.result(results);
}

}  // namespace

Shape AddN::infer(const Operation& operation) const {
  const Tensor& first = *operation.input();
  require_element(first, {DataType::f32, DataType::i32, DataType::i8});
  require_same_element(first, *operation.output());
  if (first.element() == DataType::i8) {
    require_activation_type(operation);
  }
  for (std::size_t i = 1; i < operation.inputs.size(); ++i) {
    require<Unsupported>(operation.input(i)->type == first.type,
                         "input {} differs from the first in type, shape or scale", i);
  }
  return first.shape();
}

Array AddN::evaluate(const Call& call) const {
  if (call.input().element() == DataType::f32) {
    return call.result(sum_of_inputs<float>(call));
  }
  std::vector<std::int64_t> sums = sum_of_inputs<std::int64_t>(call);
  if (call.input().element() == DataType::i32) {
    return call.result(sums);
  }
  // TFLite Micro starts from a stored 0 rather than a real one, and so removes one zero point too many.
  const std::int64_t zeros = (std::ssize(call.values) + 1) * call.input().zero();
  constexpr int headroom = 19;
  const Multiplier multiplier = Multiplier::of(double{call.input().scale()} / call.output().scale() / (1 << headroom));
  for (std::int64_t& sum : sums) {
    sum = scale_as_tflite(static_cast<std::int32_t>((sum - zeros) << headroom), multiplier);
  }
  return activated(call, std::move(sums), Activation::none);
}

std::string_view Product::name() const {
  constexpr auto names = std::to_array<std::string_view>({"tfl.reduce_prod", "tfl.reduce_all", "tfl.reduce_any"});
  return names.at(static_cast<std::size_t>(kind));
}

Shape Product::infer(const Operation& operation) const {
  const Tensor& input = *operation.input();
  if (kind == Kind::numbers) {
    require_element(input, {DataType::f32, DataType::i32, DataType::i64});
  } else {
    require_element(input, {DataType::boolean});
  }
  require_same_element(input, *operation.output());
  return Reduce{.keep_dims = keep_dims}.result_shape(operation);
}

Array Product::evaluate(const Call& call) const {
  if (kind != Kind::numbers) {
    return kind == Kind::all ? reduced<std::int32_t>(call, 1, std::logical_and())
                             : reduced<std::int32_t>(call, 0, std::logical_or());
  }
  if (call.input().element() == DataType::f32) {
    return reduced<float>(call, 1, std::multiplies());
  }
  // Unsigned, so that it wraps.
  return reduced<std::int64_t>(call, 1, [](std::uint64_t a, std::uint64_t b) { return a * b; });
}

}  // namespace npuscope::tfl
