#include <algorithm>
#include <numeric>
#include <utility>

#include "operators/tosa/layout.h"
#include "operators/view/views.h"
#include "passes/building.h"
#include "passes/ethosu/rows.h"
#include "passes/ethosu/shared_lowerings.h"
#include "passes/ethosu/weighted_kernel.h"
#include "passes/from_tosa/lowerings.h"

namespace npuscope::passes::from_tosa {
namespace {

using npu::Function;

// For each output along an axis, its two neighbours in the input, and how far it is from the lower in 1/unit.
struct Neighbours {
  Shape lower;
  Shape upper;
  Shape distance;
  std::int64_t unit = 1;

  Neighbours(const Op<tosa::Resize>& op, std::size_t axis) : unit(op->constant_input(1)[2 * axis - 2]) {
    const std::int64_t step = op->constant_input(1)[2 * axis - 1];
    const std::int64_t offset = op->constant_input(2)[axis - 1];
    const std::int64_t last = op.input()->shape()[axis] - 1;
    for (std::int64_t output = 0; output < op.output()->shape()[axis]; ++output) {
      const std::int64_t position = output * step + offset;
      distance.push_back((position % unit + unit) % unit);
      const std::int64_t below = (position - distance.back()) / unit;
      lower.push_back(std::clamp<std::int64_t>(below, 0, last));
      upper.push_back(std::clamp<std::int64_t>(below + 1, 0, last));
    }
  }

  [[nodiscard]] Shape nearest() const {
    Shape sources = lower;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      sources[i] = 2 * distance[i] >= unit ? upper[i] : lower[i];
    }
    return sources;
  }
};

TensorRef blended(Rewriter& rewriter, const TensorRef& values, std::size_t axis, const Neighbours& neighbours) {
  Shape shape(4, 1);
  shape[axis] = std::ssize(neighbours.distance);
  const auto term = [&](const Shape& sources, const Shape& weights) {
    return add_elementwise(
        rewriter, {Function::mul},
        {rearranged(rewriter, values, axis, sources), rewriter.constant(Array::of(DataType::i32, shape, weights))},
        {DataType::i32});
  };
  Shape rest = neighbours.distance;
  for (std::int64_t& weight : rest) {
    weight = neighbours.unit - weight;
  }
  return add_elementwise(rewriter, {Function::add},
                         {term(neighbours.lower, rest), term(neighbours.upper, neighbours.distance)}, {DataType::i32});
}

// No pool takes 32 bits, so the axis is folded in half until one element is left. The halves may overlap.
TensorRef by_halving(Rewriter& rewriter, TensorRef values, std::size_t axis, Function function) {
  while (values->shape()[axis] > 1) {
    const std::int64_t length = values->shape()[axis];
    const std::int64_t half = divide_up(length, 2);
    values = add_elementwise(
        rewriter, {function},
        {sliced(rewriter, values, axis, 0, half), sliced(rewriter, values, axis, length - half, half)}, values->type);
  }
  return values;
}

TensorRef by_channel_sum(Rewriter& rewriter, const TensorRef& input, std::size_t axis) {
  Shape order(input->rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + static_cast<std::ptrdiff_t>(axis), order.begin() + static_cast<std::ptrdiff_t>(axis) + 1,
              order.end());
  const std::int64_t length = input->shape()[axis];
  const Shape pixels = grid_of(input->size() / length, length);
  return rewriter.add(npu::Kernel{.function = Function::reduce_sum, .rounding = Rounding::natural},
                      {reshaped(rewriter, transposed(rewriter, input, order), pixels)}, {DataType::i32});
}

TensorRef add_pad(Rewriter& rewriter, const Operation& operation) {
  view::Pad pad{.value = static_cast<double>(parameter(operation, 2))};
  const Shape amounts = operation.constant_input(1);
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    (i % 2 == 0 ? pad.before : pad.after).push_back(amounts[i]);
  }
  return rewriter.add(pad, {operation.input()}, operation.output()->type);
}

}  // namespace

TensorRef add_pool(Rewriter& rewriter, const Op<tosa::Pool>& op) {
  const tosa::Pool& pool = op.attributes();
  const Shape& input = op.input()->shape();
  const Shape& output = op.output()->shape();
  const DataType type = op.output()->element();
  npu::Kernel kernel{.function = Function::max_pool,
                     .window = simplified(window_of(pool.kernel, pool.stride, {1, 1}, pool.pad), input, output)};
  if (pool.kind == tosa::Pool::Kind::avg_pool2d) {
    kernel.function = Function::average_pool;
    kernel.input_zero = parameter(*op, 1);
    kernel.output_zero = parameter(*op, 2);
    // The hardware divides a padded average itself. Up to its 8×8, TOSA's reciprocal rounds in the same way.
    if (!kernel.arithmetic(type, input, type, output).window.is_padded()) {
      kernel.multipliers = {tosa::reciprocal_of(kernel.window.taps())};
      kernel.rounding = Rounding::natural;
    }
  }
  return rewriter.add(kernel, {op.input()}, op.output()->type);
}

TensorRef add_resize(Rewriter& rewriter, const Op<tosa::Resize>& op) {
  const Neighbours y(op, 1);
  const Neighbours x(op, 2);
  if (op.attributes().mode == tosa::ResizeMode::bilinear) {
    return blended(rewriter, blended(rewriter, widened(rewriter, op.input(), 0), 2, x), 1, y);
  }
  if (doubles(y.nearest(), op.input()->shape()[1]) && doubles(x.nearest(), op.input()->shape()[2])) {
    return rewriter.add(npu::Kernel{.upscale = ethosu::Upscale::nearest}, {op.input()});
  }
  return rearranged(rewriter, rearranged(rewriter, op.input(), 2, x.nearest()), 1, y.nearest());
}

TensorRef add_reduction(Rewriter& rewriter, const TensorRef& input, const tosa::Reduce& reduce) {
  using Kind = tosa::Reduce::Kind;
  const auto axis = static_cast<std::size_t>(reduce.axis);
  Shape kept = input->shape();
  kept[axis] = 1;
  if (reduce.kind == Kind::sum) {
    return reshaped(rewriter, by_channel_sum(rewriter, input, axis), kept);
  }
  if (reduce.kind != Kind::max && reduce.kind != Kind::min) {
    return nullptr;
  }
  if (input->element() == DataType::i32) {
    return by_halving(rewriter, input, axis, reduce.kind == Kind::max ? Function::max : Function::min);
  }
  return reshaped(rewriter, row_extremes(rewriter, as_rows(rewriter, input, kept), reduce.kind == Kind::min), kept);
}

TensorRef add_movement(Rewriter& rewriter, const Operation& operation) {
  const Operator& op = operation.op;
  TensorRef values = operation.input();
  if (op.as<tosa::Reshape>() != nullptr || op.as<tosa::Identity>() != nullptr) {
    return values;
  }
  if (const auto* concat = op.as<tosa::Concat>()) {
    return joined(rewriter, operation.inputs, concat->axis);
  }
  if (const auto* transpose = op.as<tosa::Transpose>()) {
    return transposed(rewriter, values, transpose->perms);
  }
  if (const auto* reverse = op.as<tosa::Reverse>()) {
    const std::int64_t length = values->shape()[reverse->axis];
    return sliced(rewriter, values, reverse->axis, length - 1, length, -1);
  }
  if (op.as<tosa::Slice>() != nullptr) {
    return rewriter.add(view::Slice{operation.constant_input(1), operation.output()->shape(), Shape(values->rank(), 1)},
                        {values});
  }
  if (op.as<tosa::Tile>() != nullptr) {
    const Shape multiples = operation.constant_input(1);
    for (std::size_t axis = multiples.size(); axis-- > 0;) {
      values = tiled(rewriter, values, axis, multiples[axis]);
    }
    return values;
  }
  return op.as<tosa::Pad>() != nullptr ? add_pad(rewriter, operation) : nullptr;
}

}  // namespace npuscope::passes::from_tosa
