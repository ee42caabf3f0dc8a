#include "operators/tosa/pool.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/sliding.h"
#include "numerics/multiplier.h"
#include "operators/centred.h"
#include "operators/feature_maps.h"
#include "operators/tosa/rules.h"

namespace npuscope::tosa {
namespace {

using enum DataType;

kernels::Geometry geometry_of(const Pool& op, const Call& call) {
  const auto slide = [&](std::size_t axis) {
    return kernels::Slide{static_cast<int>(op.kernel[axis]), static_cast<int>(op.stride[axis]), 1,
                          static_cast<int>(op.pad[2 * axis]), static_cast<int>(op.pad[2 * axis + 1])};
  };
  return {extent_of(call.input().shape()), {slide(0), slide(1)}, extent_of(call.output().shape())};
}

template <class Value>
auto maxima(const Call& call, const kernels::Geometry& geometry, const std::vector<Value>& values) {
  return for_each_batch(values, call.input().shape()[0],
                        [&](auto map) { return kernels::pool_maximum(map, geometry); });
}

// The kernel passes over NaN and −infinity, so a second pooling finds the windows where those win.
Array float_maxima(const Call& call, const kernels::Geometry& geometry, NanMode mode) {
  constexpr float lowest = -std::numeric_limits<float>::infinity();
  enum Rank : std::uint8_t { ignored_nan, infinite, ordinary, winning_nan };
  const std::vector<float> values = call.value().as<float>();
  std::vector<std::int32_t> ranks(values.size());
  std::ranges::transform(values, ranks.begin(), [&](float value) {
    if (std::isnan(value)) {
      return mode == NanMode::ignore ? ignored_nan : winning_nan;
    }
    return value == lowest ? infinite : ordinary;
  });
  const std::vector<float> largest = maxima(call, geometry, values);
  const std::vector<std::int64_t> winners = maxima(call, geometry, ranks);
  return each_element(call, [&](std::int64_t i) {
    const float special = winners[i] == infinite ? lowest : std::nanf("");
    return winners[i] == ordinary ? largest[i] : special;
  });
}

Array integer_averages(const Call& call, kernels::Geometry geometry) {
  const std::vector<std::int32_t> values = centred<std::int32_t>(call.value(), zero_point(call, 1));
  const std::vector<std::int64_t> sums =
      for_each_batch(values, call.input().shape()[0], [&](auto map) { return kernels::pool_sum(map, geometry); });
  const std::int64_t depth = geometry.output.depth;
  geometry.input.depth = geometry.output.depth = 1;
  const std::vector<std::int64_t> counts =
      kernels::pool_sum(std::vector<std::int32_t>(geometry.input.size(), 1), geometry);
  const std::int32_t zero = zero_point(call, 2);
  const std::int64_t highest = highest_of(call.output().element());
  return each_element(call, [&](std::int64_t i) {
    require<NoResult>(fits(sums[i], 32), "the sum {} overflows i32", sums[i]);
    const Multiplier reciprocal = reciprocal_of(counts[i / depth % std::ssize(counts)]);
    return std::clamp(scale(sums[i], reciprocal, Rounding::natural) + zero, -highest - 1, highest);
  });
}

}  // namespace

Multiplier reciprocal_of(std::int64_t count) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
  return {static_cast<std::uint32_t>((((std::int64_t{1} << 30) + 1) << bits) / count), 30 + bits};
}

std::string_view Pool::name() const { return kind == Kind::avg_pool2d ? "tosa.avg_pool2d" : "tosa.max_pool2d"; }

void Pool::fields(Fields& field) {
  field("kernel", kernel);
  field("stride", stride);
  field("pad", pad);
  if (kind == Kind::avg_pool2d) {
    field("acc_type", acc_type, accumulator_names);
  } else {
    field("nan_mode", nan_mode, nan_mode_names);
  }
}

Shape Pool::infer(const Operation& operation) const {
  require_operands(operation, kind == Kind::avg_pool2d ? 3 : 1);
  require_kept_type(operation, {i8, i16, f32});
  const Tensor& input = *operation.input();
  require_rank(input, 4);
  require(input.size() > 0, "its input is empty");
  if (kind == Kind::avg_pool2d) {
    const bool is_real = input.element() == f32;
    require(acc_type == (is_real ? Accumulator::f32 : Accumulator::i32), "for {}, acc_type must be {}",
            name_of(input.element()), is_real ? "f32" : "i32");
    require_zero_point(operation, 1, input);
    require_zero_point(operation, 2, input);
  }
  require_list("kernel", kernel, 2, 1);
  require_list("stride", stride, 2, 1);
  require_list("pad", pad, 4, 0);
  Shape shape = input.shape();
  for (const std::size_t axis : {0, 1}) {
    require(std::max(pad[2 * axis], pad[2 * axis + 1]) < kernel[axis], "pad {} must be smaller than the kernel {}",
            shape_text(pad), shape_text(kernel));
    shape[axis + 1] = window_count(shape[axis + 1] + pad[2 * axis] + pad[2 * axis + 1] - kernel[axis], stride[axis],
                                   axis == 0 ? "height" : "width");
  }
  return shape;
}

Array Pool::evaluate(const Call& call) const {
  const kernels::Geometry geometry = geometry_of(*this, call);
  if (kind == Kind::max_pool2d) {
    return is_float(call) ? float_maxima(call, geometry, nan_mode)
                          : call.result(maxima(call, geometry, call.value().as<std::int32_t>()));
  }
  if (!is_float(call)) {
    return integer_averages(call, geometry);
  }
  return call.result(for_each_batch(call.value().as<float>(), call.input().shape()[0],
                                    [&](auto map) { return kernels::pool_average(map, geometry); }));
}

}  // namespace npuscope::tosa
