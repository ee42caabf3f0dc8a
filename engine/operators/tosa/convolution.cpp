#include "operators/tosa/convolution.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/limits.h"
#include "kernels/movement.h"
#include "kernels/sliding.h"
#include "operators/centred.h"
#include "operators/feature_maps.h"
#include "operators/tosa/rules.h"

namespace npuscope::tosa {
namespace {

using enum DataType;
using Kind = Convolution::Kind;

constexpr auto names = std::to_array<std::string_view>({"tosa.conv2d", "tosa.depthwise_conv2d", "tosa.conv3d"});
constexpr auto axis_names = std::to_array<std::string_view>({"depth", "height", "width"});

struct Integers {
  using Value = std::int32_t;
  using Weight = std::int16_t;
  using Sum = std::int64_t;
};

struct Floats {
  using Value = float;
  using Weight = float;
  using Sum = float;
};

void require_accumulating_types(const Operation& operation) {
  require_types(operation, {{i8, i32}, {i16, i48}, {f32, f32}});
}

// Returns the number of output channels.
std::int64_t check_operands(const Operation& operation, std::size_t rank, Accumulator acc_type, bool is_depthwise) {
  require_operands(operation, 5);
  require_accumulating_types(operation);
  const Tensor& input = *operation.input(0);
  const Tensor& weight = *operation.input(1);
  const Tensor& bias = *operation.input(2);
  const std::string_view accumulator = accumulator_names.at(static_cast<std::size_t>(acc_type));
  const std::string_view needed = name_of(operation.output()->element());
  require(accumulator == needed, "acc_type is {}, but for {} it must be {}", accumulator, name_of(input.element()),
          needed);
  require_element(weight, {input.element() == f32 ? f32 : i8});
  require_same_element(bias, *operation.output());
  require_rank(input, rank);
  require_rank(weight, rank);
  require_rank(bias, 1);
  require_zero_point(operation, 3, input);
  require_zero_point(operation, 4, weight);
  require(input.size() > 0 && weight.size() > 0, "its input or its weights are empty");
  const std::int64_t depth = is_depthwise ? weight.shape()[2] : weight.shape().back();
  require(depth == input.shape().back(), "the weights have {} input channels, but {} has {}", depth, input.label(),
          input.shape().back());
  const std::int64_t channels = is_depthwise ? depth * weight.shape()[3] : weight.shape()[0];
  require(bias.size() == channels || bias.size() == 1, "the bias has {} values for {} output channels", bias.size(),
          channels);
  return channels;
}

// Adds the bias, which repeats along the last axis.
template <class Sum>
Array finish(const Call& call, const std::vector<Sum>& sums, const std::vector<Sum>& bias) {
  const DataType type = call.output().element();
  return each_element(call, [&](std::int64_t i) {
    const Sum added = bias[i % std::ssize(bias)];
    if constexpr (std::is_integral_v<Sum>) {
      const int bits = type == i48 ? 48 : 32;
      require<NoResult>(fits(sums[i], bits), "the sum {} overflows i{}", sums[i], bits);
      require<NoResult>(fits(sums[i] + added, bits), "the sum {} plus the bias {} overflows i{}", sums[i], added, bits);
    }
    return sums[i] + added;
  });
}

// The kernel's size along a spatial axis, counted from 0.
std::int64_t taps_along(Kind kind, const Tensor& weight, std::size_t axis) {
  return weight.shape()[kind == Kind::depthwise_conv2d ? axis : axis + 1];
}

// Of one plane: the last two spatial axes.
kernels::Geometry geometry_of(const Convolution& op, const Call& call) {
  const auto slide = [&](std::size_t axis) {
    return kernels::Slide{static_cast<int>(taps_along(op.kind, call.input(1), axis)), static_cast<int>(op.stride[axis]),
                          static_cast<int>(op.dilation[axis]), static_cast<int>(op.pad[2 * axis]),
                          static_cast<int>(op.pad[2 * axis + 1])};
  };
  const auto plane = [](const Shape& shape) { return extent_of({shape.end() - 4, shape.end()}); };
  const std::size_t y = op.stride.size() - 2;
  return {plane(call.input().shape()), {slide(y), slide(y + 1)}, plane(call.output().shape())};
}

// Each plane of the output is a sum of flat convolutions, one for each plane of the kernel.
template <class Types>
std::vector<typename Types::Sum> volume_sums(const Convolution& op, const Call& call,
                                             std::span<const typename Types::Value> input) {
  const kernels::Geometry geometry = geometry_of(op, call);
  const std::int64_t inputs = call.input().shape()[1];
  const std::int64_t outputs = call.output().shape()[1];
  std::vector<typename Types::Sum> sums(call.output().size());
  Shape one_plane = call.input(1).shape();
  for (std::int64_t tap = 0, taps = std::exchange(one_plane[1], 1); tap < taps; ++tap) {
    const auto weights = centred<typename Types::Weight>(
        kernels::slice(call.value(1), {0, tap, 0, 0, 0}, Shape(5, 1), one_plane), zero_point(call, 4));
    for (std::int64_t plane = 0; plane < call.output().shape()[0] * outputs; ++plane) {
      const std::int64_t depth = plane % outputs * op.stride[0] - op.pad[0] + tap * op.dilation[0];
      if (depth >= 0 && depth < inputs) {
        const std::int64_t source = plane / outputs * inputs + depth;
        const auto part =
            kernels::convolve(input.subspan(source * geometry.input.size(), geometry.input.size()), weights, geometry);
        const auto target = sums.begin() + plane * geometry.output.size();
        std::transform(part.begin(), part.end(), target, target, std::plus());
      }
    }
  }
  return sums;
}

template <class Types>
Array convolve(const Convolution& op, const Call& call) {
  const auto input = centred<typename Types::Value>(call.value(), zero_point(call, 3));
  const auto bias = call.value(2).as<typename Types::Sum>();
  if (op.kind == Kind::conv3d) {
    return finish(call, volume_sums<Types>(op, call, input), bias);
  }
  const auto weights = centred<typename Types::Weight>(call.value(1), zero_point(call, 4));
  const kernels::Geometry geometry = geometry_of(op, call);
  const auto one_batch = [&](auto map) {
    return op.kind == Kind::conv2d ? kernels::convolve(map, weights, geometry)
                                   : kernels::convolve_depthwise(map, weights, geometry);
  };
  return finish(call, for_each_batch(input, call.input().shape()[0], one_batch), bias);
}

// Each input pixel adds its products to the outputs under the kernel.
template <class Sum>
Array convolve_transposed(const TransposeConv& op, const Call& call) {
  const std::vector<Sum> input = centred<Sum>(call.value(), zero_point(call, 3));
  const std::vector<Sum> weights = centred<Sum>(call.value(1), zero_point(call, 4));
  const kernels::Extent from = extent_of(call.input().shape());
  const kernels::Extent kernel = extent_of(call.input(1).shape());
  const kernels::Extent to = extent_of(call.output().shape());
  std::vector<Sum> sums(call.output().size());
  for (std::int64_t pixel = 0; pixel < std::ssize(input) / from.depth; ++pixel) {
    const Sum* values = input.data() + pixel * from.depth;
    const std::int64_t batch = pixel / from.width / from.height;
    const std::int64_t top = pixel / from.width % from.height * op.stride[0] + op.out_pad[0];
    const std::int64_t left = pixel % from.width * op.stride[1] + op.out_pad[2];
    for (std::int64_t tap = 0; tap < kernel.height * kernel.width; ++tap) {
      const std::int64_t y = top + tap / kernel.width;
      const std::int64_t x = left + tap % kernel.width;
      if (y < 0 || y >= to.height || x < 0 || x >= to.width) {
        continue;
      }
      Sum* target = sums.data() + batch * to.size() + (y * to.width + x) * to.depth;
      for (std::int64_t channel = 0; channel < to.depth; ++channel) {
        const Sum* row = weights.data() + channel * kernel.size() + tap * kernel.depth;
        target[channel] = std::inner_product(values, values + from.depth, row, target[channel]);
      }
    }
  }
  return finish(call, sums, call.value(2).as<Sum>());
}

template <class Sum>
Array multiply(const Call& call) {
  const std::vector<Sum> a = centred<Sum>(call.value(0), zero_point(call, 2));
  const std::vector<Sum> b = centred<Sum>(kernels::transpose(call.value(1), {0, 2, 1}), zero_point(call, 3));
  const std::int64_t rows = call.input(0).shape()[1];
  const std::int64_t depth = call.input(0).shape()[2];
  const std::int64_t columns = call.input(1).shape()[2];
  std::vector<Sum> sums(call.output().size());
  for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
    const Sum* row = a.data() + i / columns * depth;
    const Sum* column = b.data() + (i / columns / rows * columns + i % columns) * depth;
    sums[i] = std::inner_product(row, row + depth, column, Sum{0});
  }
  return finish(call, sums, {Sum{0}});
}

}  // namespace

std::string_view Convolution::name() const { return names.at(static_cast<std::size_t>(kind)); }

void Convolution::fields(Fields& field) {
  field("pad", pad);
  field("stride", stride);
  field("dilation", dilation);
  field("acc_type", acc_type, accumulator_names);
  field("local_bound", local_bound);
}

Shape Convolution::infer(const Operation& operation) const {
  const std::size_t axes = kind == Kind::conv3d ? 3 : 2;
  const std::int64_t channels = check_operands(operation, axes + 2, acc_type, kind == Kind::depthwise_conv2d);
  require_list("pad", pad, 2 * axes, 0);
  require_list("stride", stride, axes, 1);
  require_list("dilation", dilation, axes, 1);
  Shape shape = operation.input()->shape();
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const std::int64_t span = (taps_along(kind, *operation.input(1), axis) - 1) * dilation[axis] + 1;
    shape[axis + 1] = window_count(shape[axis + 1] + pad[2 * axis] + pad[2 * axis + 1] - span, stride[axis],
                                   axis_names.at(axis + 3 - axes));
  }
  shape.back() = channels;
  return shape;
}

Array Convolution::evaluate(const Call& call) const {
  return is_float(call) ? convolve<Floats>(*this, call) : convolve<Integers>(*this, call);
}

void TransposeConv::fields(Fields& field) {
  field("out_pad", out_pad);
  field("stride", stride);
  field("acc_type", acc_type, accumulator_names);
  field("local_bound", local_bound);
}

Shape TransposeConv::infer(const Operation& operation) const {
  const std::int64_t channels = check_operands(operation, 4, acc_type, false);
  require_list("out_pad", out_pad, 4, -limits::tensor_elements);
  require_list("stride", stride, 2, 1);
  Shape shape = operation.input()->shape();
  for (const std::size_t axis : {0, 1}) {
    const std::int64_t taps = operation.input(1)->shape()[axis + 1];
    require(std::min(out_pad[2 * axis], out_pad[2 * axis + 1]) > -taps, "out_pad {} crops the kernel's whole {} of {}",
            shape_text(out_pad), axis_names.at(axis + 1), taps);
    shape[axis + 1] = (shape[axis + 1] - 1) * stride[axis] + out_pad[2 * axis] + out_pad[2 * axis + 1] + taps;
  }
  shape.back() = channels;
  return shape;
}

Array TransposeConv::evaluate(const Call& call) const {
  return is_float(call) ? convolve_transposed<float>(*this, call) : convolve_transposed<std::int64_t>(*this, call);
}

Shape MatMul::infer(const Operation& operation) const {
  require_operands(operation, 4);
  require_accumulating_types(operation);
  const Tensor& a = *operation.input(0);
  const Tensor& b = *operation.input(1);
  require_same_element(a, b);
  require_rank(a, 3);
  require_rank(b, 3);
  require_zero_point(operation, 2, a);
  require_zero_point(operation, 3, b);
  require(a.shape()[0] == b.shape()[0] && a.shape()[2] == b.shape()[1], "the shapes {} and {} cannot be multiplied",
          shape_text(a.shape()), shape_text(b.shape()));
  return {a.shape()[0], a.shape()[1], b.shape()[2]};
}

Array MatMul::evaluate(const Call& call) const {
  return is_float(call) ? multiply<float>(call) : multiply<std::int64_t>(call);
}

}  // namespace npuscope::tosa
