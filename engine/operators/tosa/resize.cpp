#include "operators/tosa/resize.h"

#include <algorithm>

#include "base/limits.h"
#include "operators/feature_maps.h"
#include "operators/tosa/rules.h"

namespace npuscope::tosa {
namespace {

using enum DataType;

constexpr std::int64_t longest_side = 16383;
constexpr std::int64_t finest_unit = 2048;

// Where an output row or column lies in the input: `part` units of `unit` on from `before`.
struct Place {
  std::int64_t before;
  std::int64_t after;
  std::int64_t part;
  std::int64_t unit;

  [[nodiscard]] std::int64_t nearest() const { return 2 * part >= unit ? after : before; }

  // The weights of `before` and `after`. Integers are not divided by the unit.
  template <class Value>
  [[nodiscard]] std::pair<Value, Value> weights() const {
    if constexpr (std::is_integral_v<Value>) {
      return {unit - part, part};
    } else {
      const Value share = static_cast<Value>(part) / static_cast<Value>(unit);
      return {1 - share, share};
    }
  }
};

std::vector<Place> places_along(const Call& call, std::size_t axis) {
  const Shape scale = call.operation.constant_input(1);
  const std::int64_t unit = scale[2 * axis];
  const std::int64_t last = call.input().shape()[axis + 1] - 1;
  // One unit further on, so that it is never negative.
  std::int64_t position = call.operation.constant_input(2)[axis] + unit;
  std::vector<Place> places(call.output().shape()[axis + 1]);
  for (Place& place : places) {
    const std::int64_t after = position / unit;
    place = {std::max<std::int64_t>(after - 1, 0), std::min(after, last), position % unit, unit};
    position += scale[2 * axis + 1];
  }
  return places;
}

template <class Value>
Array resize(const Call& call, ResizeMode mode) {
  const std::vector<Value> values = call.value().as<Value>();
  const std::vector<Place> rows = places_along(call, 0);
  const std::vector<Place> columns = places_along(call, 1);
  const kernels::Extent from = extent_of(call.input().shape());
  const kernels::Extent to = extent_of(call.output().shape());
  return each_element(call, [&](std::int64_t i) -> Value {
    const Place& y = rows[i / to.depth / to.width % to.height];
    const Place& x = columns[i / to.depth % to.width];
    const Value* channel = values.data() + i / to.size() * from.size() + i % to.depth;
    const auto read = [&](std::int64_t row, std::int64_t column) {
      return channel[(row * from.width + column) * from.depth];
    };
    if (mode == ResizeMode::nearest_neighbor) {
      return read(y.nearest(), x.nearest());
    }
    const auto [top, bottom] = y.weights<Value>();
    const auto [left, right] = x.weights<Value>();
    return read(y.before, x.before) * top * left + read(y.before, x.after) * top * right +
           read(y.after, x.before) * bottom * left + read(y.after, x.after) * bottom * right;
  });
}

}  // namespace

Shape Resize::infer(const Operation& operation) const {
  require_operands(operation, 4);
  if (mode == ResizeMode::bilinear) {
    require_types(operation, {{i8, i32}, {i16, i48}, {f32, f32}});
  } else {
    require_kept_type(operation, {i8, i16, f32});
  }
  require_rank(*operation.input(), 4);
  require(operation.input()->size() > 0, "its input is empty");
  const Shape scale = operation.constant_input(1);
  const Shape offset = operation.constant_input(2);
  const Shape border = operation.constant_input(3);
  require_list("scale", scale, 4, 1);
  require_list("offset", offset, 2, -limits::tensor_elements);
  require_list("border", border, 2, -limits::tensor_elements);
  Shape shape = operation.input()->shape();
  for (const std::size_t axis : {0, 1}) {
    const std::string_view side = axis == 0 ? "height" : "width";
    const std::int64_t unit = scale[2 * axis];
    const std::int64_t step = scale[2 * axis + 1];
    require(unit <= finest_unit && step < 16 * unit,
            "the {} is scaled by {}/{}, but that must be above 1/16, with a numerator of at most {}", side, unit, step,
            finest_unit);
    require(offset[axis] >= -unit && offset[axis] < 16 * unit, "the offset {} lies outside {} to {}", offset[axis],
            -unit, 16 * unit - 1);
    require(border[axis] >= -16 * unit && border[axis] < unit, "the border {} lies outside {} to {}", border[axis],
            -16 * unit, unit - 1);
    const std::int64_t inputs = shape[axis + 1];
    const std::int64_t room = (inputs - 1) * unit - offset[axis] + border[axis];
    require(room >= 0 && room % step == 0, "its scale, offset and border give no whole {}: {} steps of {}/{}", side,
            static_cast<double>(room) / static_cast<double>(step), step, unit);
    shape[axis + 1] = room / step + 1;
    require(std::max(inputs, shape[axis + 1]) <= longest_side, "the {} goes from {} to {}, and TOSA's limit is {}",
            side, inputs, shape[axis + 1], longest_side);
  }
  return shape;
}

Array Resize::evaluate(const Call& call) const {
  return is_float(call) ? resize<float>(call, mode) : resize<std::int64_t>(call, mode);
}

}  // namespace npuscope::tosa
