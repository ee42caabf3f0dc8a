#include "operators/tfl/reduce.h"

#include <bit>

#include "operators/checks.h"
#include "operators/tfl/options.h"

namespace npuscope::tfl {
namespace {

std::vector<bool> reduced_axes(const Operation& operation) {
  std::vector<bool> reduced(operation.input()->rank());
  for (const std::int64_t axis : operation.constant_input(1)) {
    if (!reduced.empty()) {
      reduced[resolve_axis(axis, reduced.size())] = true;
    }
  }
  return reduced;
}

template <class Value>
std::vector<Value> fold(const Array& input, const Shape& kept, Reduce::Kind kind) {
  Strides strides = dense_strides(kept);
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    strides[axis] = kept[axis] == 1 ? 0 : strides[axis];
  }
  const std::vector<Value> values = input.as<Value>();
  std::vector<Value> results(element_count(kept));
  auto next = values.begin();
  if (kind == Reduce::Kind::mean || kind == Reduce::Kind::sum) {
    for_each_offset(input.shape, strides, 0, [&](std::int64_t offset) { results[offset] += *next++; });
    return results;
  }
  std::vector<bool> started(results.size());
  for_each_offset(input.shape, strides, 0, [&](std::int64_t offset) {
    const Value value = *next++;
    Value& result = results[offset];
    if (!started[offset]) {
      result += value;
    } else {
      result = kind == Reduce::Kind::max ? std::max(result, value) : std::min(result, value);
    }
    started[offset] = true;
  });
  return results;
}

}  // namespace

std::string_view Reduce::name() const {
  constexpr auto names = std::to_array<std::string_view>({"tfl.mean", "tfl.sum", "tfl.reduce_max", "tfl.reduce_min"});
  return names.at(static_cast<std::size_t>(kind));
}

Shape Reduce::kept_shape(const Operation& operation) const {
  const std::vector<bool> reduced = reduced_axes(operation);
  Shape shape = operation.input()->shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = reduced[axis] ? 1 : shape[axis];
  }
  return shape;
}

Shape Reduce::infer(const Operation& operation) const {
  require_activation_type(operation);
  require<Unsupported>(operation.input()->size() > 0, "it is not known here for an empty input");
  return result_shape(operation);
}

Shape Reduce::result_shape(const Operation& operation) const {
  if (keep_dims) {
    return kept_shape(operation);
  }
  const std::vector<bool> reduced = reduced_axes(operation);
  Shape shape;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    if (!reduced[axis]) {
      shape.push_back(operation.input()->shape()[axis]);
    }
  }
  return shape;
}

Multiplier Reduce::sum_multiplier(const Operation& operation) const {
  const Multiplier ratio = Multiplier::of(double{operation.input()->scale()} / operation.output()->scale());
  if (kind == Kind::sum) {
    return ratio;
  }
  const std::uint64_t count = operation.input()->size() / operation.output()->size();
  const int extra = std::min(static_cast<int>(std::bit_width(count)) - 1, 62 - ratio.shift);
  return {static_cast<std::uint32_t>((std::uint64_t{ratio.value} << extra) / count), ratio.shift + extra};
}

Array Reduce::evaluate(const Call& call) const {
  const Shape kept = kept_shape(call.operation);
  const std::int64_t count = call.input().size() / call.output().size();
  if (call.input().element() == DataType::f32) {
    std::vector<float> results = fold<float>(call.value(), kept, kind);
    for (float& result : results) {
      result /= static_cast<float>(kind == Kind::mean ? count : 1);
    }
    return call.result(results);
  }
  std::vector<std::int64_t> results = fold<std::int64_t>(call.value(), kept, kind);
  if (kind == Kind::max || kind == Kind::min) {
    return call.result(results);
  }
  const Multiplier multiplier = sum_multiplier(call.operation);
  for (std::int64_t& result : results) {
    result = scale(result - count * call.input().zero(), multiplier, Rounding::twice);
  }
  return activated(call, std::move(results), Activation::none);
}

}  // namespace npuscope::tfl
