#include <fmt/format.h>

#include <bit>

#include "operators/tfl/resize_bilinear.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

using npu::Function;
using Resize = Op<tfl::ResizeBilinear>;

// 2^-bits, but a little larger, so that natural rounding takes ties away from zero.
Multiplier divisor(int bits) { return {(1U << 30) + 1, 30 + bits}; }

// The factor along an axis, if it is 1, 2, 4 or 8: then the reference's fractions are exact.
std::optional<std::int64_t> factor_of(const Resize& op, std::size_t axis) {
  const tfl::ResizeBilinear& resize = op.attributes();
  const int corner = resize.align_corners ? 1 : 0;
  const std::int64_t inputs = op.input()->shape()[axis] - corner;
  const std::int64_t outputs = op.output()->shape()[axis] - corner;
  for (const std::int64_t factor : {1, 2, 4, 8}) {
    if (outputs == factor * inputs && !(resize.align_corners && resize.half_pixel_centers)) {
      return factor;
    }
  }
  return std::nullopt;
}

// Blending by a whole factor is repeating each element, then averaging as many neighbours.
struct Smoothing {
  TensorRef repeated;
  std::vector<std::int64_t> weights{1};
};

Smoothing smoothing_along(Rewriter& rewriter, const Resize& op, const TensorRef& input, std::size_t axis,
                          std::int64_t factor) {
  if (factor == 1) {
    return {input};
  }
  const bool centred = op.attributes().half_pixel_centers;
  Shape with_edges;
  for (std::int64_t i = centred ? -1 : 0; i <= input->shape()[axis]; ++i) {
    with_edges.push_back(std::clamp<std::int64_t>(i, 0, input->shape()[axis] - 1));
  }
  Smoothing smoothing{.weights = Shape(centred ? factor + 1 : factor, centred ? 2 : 1)};
  smoothing.weights.front() = smoothing.weights.back() = 1;
  const TensorRef all = repeated(rewriter, rearranged(rewriter, input, axis, with_edges), axis, factor);
  smoothing.repeated = sliced(rewriter, all, axis, centred ? factor / 2 : 0,
                              op.output()->shape()[axis] + std::ssize(smoothing.weights) - 1);
  return smoothing;
}

TensorRef by_smoothing(Rewriter& rewriter, const Resize& op, std::int64_t rows, std::int64_t columns) {
  const Smoothing x = smoothing_along(rewriter, op, op.input(), 2, columns);
  const Smoothing y = smoothing_along(rewriter, op, x.repeated, 1, rows);
  const std::int64_t depth = op.input()->shape()[3];
  std::vector<std::int64_t> weights;
  std::uint64_t total = 0;
  for (const std::int64_t row : y.weights) {
    for (const std::int64_t column : x.weights) {
      weights.insert(weights.end(), depth, row * column);
      total += row * column;
    }
  }
  npu::Kernel kernel{.function = Function::depthwise,
                     .multipliers = {divisor(std::countr_zero(total))},
                     .rounding = Rounding::natural};
  kernel.window = {{static_cast<int>(y.weights.size())}, {static_cast<int>(x.weights.size())}};
  const Shape shape{1, kernel.window.y.taps, kernel.window.x.taps, depth};
  return rewriter.add(kernel, {y.repeated, rewriter.constant(Array::of(DataType::i8, shape, weights))},
                      op.output()->type);
}

// The hardware's own upscaling, and a 2×2 average whose padding leaves out what lies past the edge.
TensorRef by_upscaling(Rewriter& rewriter, const Resize& op) {
  const kernels::Slide slide{.taps = 2, .pad_after = 1};
  return rewriter.add(npu::Kernel{.window = {slide, slide}, .upscale = ethosu::Upscale::nearest}, {op.input()},
                      op.output()->type);
}

// Any size, with the reference's own fractions, one axis after the other in 32 bits.
TensorRef by_fractions(Rewriter& rewriter, const Resize& op) {
  constexpr int bits = tfl::ResizeBilinear::fraction_bits;
  const TensorType wide{DataType::i32};
  TensorRef values = widened(rewriter, op.input(), 0);
  for (const std::size_t axis : {2, 1}) {
    Shape shape(4, 1);
    shape[axis] = op.output()->shape()[axis];
    Tensors terms;
    for (const bool upper : {false, true}) {
      Shape sources;
      Shape weights;
      for (const auto& blend : op.attributes().fixed_blends(op.input()->shape()[axis], shape[axis])) {
        sources.push_back(upper ? blend.upper : blend.lower);
        weights.push_back((axis == 1 ? 2 : 1) * (upper ? blend.fraction : (1 << bits) - blend.fraction));
      }
      terms.push_back(add_elementwise(
          rewriter, {Function::mul},
          {rearranged(rewriter, values, axis, sources), rewriter.constant(Array::of(wide.element, shape, weights))},
          wide));
    }
    values = add_elementwise(rewriter, {Function::add}, terms, wide);
  }
  // The values were doubled, so the first rounding is exact, and the second takes ties away from zero.
  return add_elementwise(rewriter, {.function = Function::mul, .multipliers = {{1, 31 + 2 * bits}}},
                         {values, scalar(rewriter, wide.element, 1 << 30)}, op.output()->type);
}

void lower(Rewriter& rewriter, const Resize& op) {
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  const Shape& from = op.input()->shape();
  const Shape& to = op.output()->shape();
  const std::optional<std::int64_t> rows = factor_of(op, 1);
  const std::optional<std::int64_t> columns = factor_of(op, 2);
  if ((from[1] == 1 && from[2] == 1) || (rows == 1 && columns == 1)) {
    replace_reshaped(rewriter, *op, broadcast_to(rewriter, op.input(), to));
  } else if (rows == 2 && columns == 2 && !op.attributes().align_corners && !op.attributes().half_pixel_centers) {
    rewriter.replace(by_upscaling(rewriter, op));
  } else if (rows && columns) {
    rewriter.replace(by_smoothing(rewriter, op, *rows, *columns));
  } else if (op.input()->element() == DataType::i8) {
    replace_reshaped(rewriter, *op, by_fractions(rewriter, op));
  } else {
    rewriter.decline(
        {"resize-factor",
         fmt::format("it resizes {}×{} to {}×{}, and for {} the NPU is exact only with factors of 1, 2, 4 or 8",
                     from[1], from[2], to[1], to[2], name_of(op.input()->element())),
         "Use such a factor, or int8."});
  }
}

}  // namespace

Pass lower_resize_bilinear() {
  return {.name = "lower-resize-bilinear",
          .summary = "Makes each bilinear resize a repetition and an average, or a 32-bit blend for an odd factor",
          .run = for_each<tfl::ResizeBilinear>(lower)};
}

}  // namespace npuscope::passes
