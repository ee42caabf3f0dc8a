#include "operators/tfl/transpose_conv.h"

#include "operators/centred.h"
#include "operators/checks.h"

namespace npuscope::tfl {
namespace {

template <class Sum, class Value, class Weight>
std::vector<Sum> spread(const std::vector<Value>& input, const Shape& from, const std::vector<Weight>& weights,
                        const kernels::Window& window, const Shape& to) {
  std::vector<Sum> sums(element_count(to));
  const std::int64_t depth = from[3];
  for (std::int64_t pixel = 0; pixel < element_count(from, 0, 3); ++pixel) {
    const Shape position = coordinates_of(pixel, {from[0], from[1], from[2]});
    for (std::int64_t tap = 0; tap < window.taps(); ++tap) {
      const std::int64_t y = position[1] * window.y.stride + tap / window.x.taps - window.y.pad_before;
      const std::int64_t x = position[2] * window.x.stride + tap % window.x.taps - window.x.pad_before;
      for (std::int64_t filter = 0; y >= 0 && y < to[1] && x >= 0 && x < to[2] && filter < to[3]; ++filter) {
        Sum& sum = sums[((position[0] * to[1] + y) * to[2] + x) * to[3] + filter];
        for (std::int64_t channel = 0; channel < depth; ++channel) {
          sum += input[pixel * depth + channel] * weights[(filter * window.taps() + tap) * depth + channel];
        }
      }
    }
  }
  return sums;
}

}  // namespace

void TransposeConv::fields(Fields& field) {
  field("padding", padding, padding_names);
  field("stride_x", stride_x);
  field("stride_y", stride_y);
  field("activation", activation, activation_names);
  field("bias_type", bias_type);
}

kernels::Window TransposeConv::window(const Operation& operation) const {
  const Shape& output = operation.output()->shape();
  const Shape& weights = operation.input(1)->shape();
  return {padded_slide({static_cast<int>(weights[1]), stride_y}, padding, output[1]),
          padded_slide({static_cast<int>(weights[2]), stride_x}, padding, output[2])};
}

WeightedOperands TransposeConv::operands(const Operation& operation) const {
  return {operation.input(2), operation.input(1), operation.optional_input(3), operation.output(), DataType::i64};
}

Shape TransposeConv::infer(const Operation& operation) const {
  require_activation_type(operation, 2);
  for (const TensorRef& tensor : {operation.input(1), operation.input(2), operation.output()}) {
    require_rank(*tensor, 4);
  }
  const Shape& input = operation.input(2)->shape();
  const Shape& weights = operation.input(1)->shape();
  require(weights[3] == input[3], "the weights have {} input channels, but {} has {}", weights[3],
          operation.input(2)->label(), input[3]);
  operands(operation).check(weights[0]);
  static_cast<void>(window(operation));
  // TFLite Micro takes the size from the output, not from the first input.
  return {input[0], operation.output()->shape()[1], operation.output()->shape()[2], weights[0]};
}

Array TransposeConv::evaluate(const Call& call) const {
  const Shape& from = call.input(2).shape();
  const Shape& to = call.output().shape();
  const Array* bias = call.has(3) ? &call.value(3) : nullptr;
  if (call.output().element() == DataType::f32) {
    return finish_sums(
        call, spread<float>(call.value(2).as<float>(), from, call.value(1).as<float>(), window(call.operation), to),
        bias, activation);
  }
  const Requantization scaling = requantization(operands(call.operation));
  auto sums =
      spread<std::int64_t>(centred(call.value(2), call.input(2)), from,
                           centred<std::int16_t>(call.value(1), scaling.weight_zero), window(call.operation), to);
  return finish_sums(call, std::move(sums), bias, scaling, activation);
}

}  // namespace npuscope::tfl
