#include "operators/tosa/reduce.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "kernels/movement.h"
#include "operators/tosa/rules.h"

namespace npuscope::tosa {
namespace {

using enum DataType;
using Kind = Reduce::Kind;

constexpr auto names = std::to_array<std::string_view>({"tosa.reduce_all", "tosa.reduce_any", "tosa.reduce_max",
                                                        "tosa.reduce_min", "tosa.reduce_product", "tosa.reduce_sum"});

std::size_t reduced_axis(const Operation& operation, std::int32_t axis) {
  require_operands(operation, 1);
  const std::size_t checked = checked_axis(axis, *operation.input());
  require(operation.input()->shape()[checked] > 0, "axis {} is empty", axis);
  return checked;
}

// The output, from function(values) for each line of the input along the axis.
template <class Value, class Function>
Array each_line(const Call& call, std::int32_t axis, const Function& function) {
  Shape order(call.input().rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  const std::vector<Value> values = kernels::transpose(call.value(), order).as<Value>();
  const std::int64_t length = call.input().shape()[axis];
  return each_element(call, [&](std::int64_t i) { return function(std::span(values).subspan(i * length, length)); });
}

template <class Value, class Combine>
Array fold(const Call& call, std::int32_t axis, const Combine& combine) {
  return each_line<Value>(call, axis, [&](std::span<const Value> line) {
    return std::accumulate(line.begin() + 1, line.end(), line.front(), combine);
  });
}

std::int64_t of_integers(Kind kind, std::int64_t so_far, std::int64_t value) {
  if (kind != Kind::sum) {
    return kind == Kind::max || kind == Kind::any ? std::max(so_far, value) : std::min(so_far, value);
  }
  require<NoResult>(fits(so_far + value, 32), "the sum so far, {}, plus {} overflows i32", so_far, value);
  return so_far + value;
}

float of_floats(const Reduce& op, float so_far, float value) {
  switch (op.kind) {
    case Kind::max: return larger(so_far, value, op.nan_mode);
    case Kind::min: return smaller(so_far, value, op.nan_mode);
    case Kind::product: return so_far * value;
    default: return so_far + value;
  }
}

}  // namespace

std::string_view Reduce::name() const { return names.at(static_cast<std::size_t>(kind)); }

void Reduce::fields(Fields& field) {
  field("axis", axis);
  if (kind == Kind::max || kind == Kind::min) {
    field("nan_mode", nan_mode, nan_mode_names);
  }
}

Shape Reduce::infer(const Operation& operation) const {
  switch (kind) {
    case Kind::all:
    case Kind::any: require_kept_type(operation, {boolean}); break;
    case Kind::product: require_kept_type(operation, {f32}); break;
    case Kind::sum: require_kept_type(operation, {i32, f32}); break;
    default: require_kept_type(operation, {i8, i16, i32, f32});
  }
  Shape shape = operation.input()->shape();
  shape[reduced_axis(operation, axis)] = 1;
  return shape;
}

Array Reduce::evaluate(const Call& call) const {
  if (is_float(call)) {
    return fold<float>(call, axis, [&](float a, float b) { return of_floats(*this, a, b); });
  }
  return fold<std::int64_t>(call, axis, [&](std::int64_t a, std::int64_t b) { return of_integers(kind, a, b); });
}

void ArgMax::fields(Fields& field) {
  field("axis", axis);
  field("nan_mode", nan_mode, nan_mode_names);
}

Shape ArgMax::infer(const Operation& operation) const {
  require_types(operation, {{i8, i32}, {i16, i32}, {f32, i32}});
  const auto gone = static_cast<std::ptrdiff_t>(reduced_axis(operation, axis));
  Shape shape = operation.input()->shape();
  shape.erase(shape.begin() + gone);
  return shape;
}

Array ArgMax::evaluate(const Call& call) const {
  const auto is_below = [&](float a, float b) {
    // NaN is above every number if it propagates, and otherwise below.
    return std::isnan(a) == std::isnan(b) ? a < b : std::isnan(b) == (nan_mode == NanMode::propagate);
  };
  return each_line<float>(call, axis, [&](std::span<const float> line) -> std::int64_t {
    return std::ranges::max_element(line, is_below) - line.begin();
  });
}

}  // namespace npuscope::tosa
