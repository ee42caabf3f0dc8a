#include "operators/tfl/convolution.h"

#include "kernels/sliding.h"
#include "operators/centred.h"
#include "operators/checks.h"
#include "operators/feature_maps.h"
#include "operators/tfl/packed.h"

namespace npuscope::tfl {

void Convolution::fields(Fields& field) {
  field("padding", padding, padding_names);
  field("stride_x", stride_x);
  field("stride_y", stride_y);
  if (depthwise) {
    field("depth_multiplier", depth_multiplier);
  }
  field("activation", activation, activation_names);
  field("dilation_x", dilation_x);
  field("dilation_y", dilation_y);
  if (!depthwise) {
    field("bias_type", bias_type);
  }
}

kernels::Window Convolution::window(const Operation& operation) const {
  const Shape& input = operation.input()->shape();
  const Shape& weights = operation.input(1)->shape();
  return {padded_slide({static_cast<int>(weights[1]), stride_y, dilation_y}, padding, input[1]),
          padded_slide({static_cast<int>(weights[2]), stride_x, dilation_x}, padding, input[2])};
}

WeightedOperands Convolution::operands(const Operation& operation) const {
  return {operation.input(), operation.input(1), operation.optional_input(2), operation.output(), bias_type};
}

Shape Convolution::infer(const Operation& operation) const {
  require_activation_type(operation);
  require_rank(*operation.input(), 4);
  require_rank(*operation.input(1), 4);
  const Shape& input = operation.input()->shape();
  const Shape& weights = operation.input(1)->shape();
  const std::int64_t channels = weights[depthwise ? 3 : 0];
  const bool fits = input[3] > 0 && weights[3] > 0 &&
                    (depthwise ? weights[0] == 1 && channels % input[3] == 0
                               : input[3] % weights[3] == 0 && channels % (input[3] / weights[3]) == 0);
  if (!fits) {
    throw InputError(fmt::format("the weights have the shape {}, but {} has {} channels", shape_text(weights),
                                 operation.input()->label(), input[3]),
                     "Convert the model again from its source.");
  }
  operands(operation).check(channels);
  const kernels::Window slides = window(operation);
  return {input[0], slides.y.outputs(input[1]), slides.x.outputs(input[2]), channels};
}

Array Convolution::evaluate(const Call& call) const {
  const Shape& shape = call.input().shape();
  const kernels::Geometry geometry{extent_of(shape), window(call.operation), extent_of(call.output().shape())};
  const auto sums = [&](const auto& input, const auto& weights) {
    return for_each_batch(input, shape[0], [&](auto map) {
      return depthwise ? kernels::convolve_depthwise(map, weights, geometry)
                       : kernels::convolve(map, weights, geometry, shape[3] / call.input(1).shape()[3]);
    });
  };
  const Array* bias = call.has(2) ? &call.value(2) : nullptr;
  if (call.input().element() == DataType::f32) {
    return finish_sums(call, sums(call.value().as<float>(), call.value(1).as<float>()), bias, activation);
  }
  using Kind = kernels::Filter::Kind;
  if (auto result = packed_weighted(call, depthwise ? Kind::depthwise : Kind::convolution, geometry,
                                    operands(call.operation), activation)) {
    return std::move(*result);
  }
  const Requantization scaling = requantization(operands(call.operation));
  return finish_sums(
      call, sums(centred(call.value(), call.input()), centred<std::int16_t>(call.value(1), scaling.weight_zero)), bias,
      scaling, activation);
}

}  // namespace npuscope::tfl
