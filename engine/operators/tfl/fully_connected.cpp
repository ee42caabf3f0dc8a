#include "operators/tfl/fully_connected.h"

#include "kernels/sliding.h"
#include "operators/centred.h"
#include "operators/checks.h"
#include "operators/tfl/packed.h"

namespace npuscope::tfl {

void FullyConnected::fields(Fields& field) {
  field("activation", activation, activation_names);
  field("shuffled_weights", shuffled_weights);
  field("keep_num_dims", keep_num_dims);
  field("asymmetric_quantize_inputs", asymmetric_quantize_inputs);
  field("bias_type", bias_type);
}

WeightedOperands FullyConnected::operands(const Operation& operation) const {
  return {operation.input(), operation.input(1), operation.optional_input(2), operation.output(), bias_type, true};
}

Shape FullyConnected::infer(const Operation& operation) const {
  require_activation_type(operation);
  require<Unsupported>(!shuffled_weights, "shuffled weights are not known here");
  const Tensor& input = *operation.input();
  const Shape& weights = operation.input(1)->shape();
  require<Unsupported>(weights.size() == 2, "weights of shape {} are not known here", shape_text(weights));
  require(weights[1] > 0 && input.size() % weights[1] == 0, "the weights take rows of {}, but {} has {} elements",
          weights[1], input.label(), input.size());
  operands(operation).check(weights[0]);
  // TFLite Micro takes the shape from the output, whatever keep_num_dims says.
  const std::int64_t rows = input.size() / weights[1];
  const Tensor& output = *operation.output();
  if (output.rank() > 0 && output.shape().back() == weights[0] && output.size() == rows * weights[0]) {
    return output.shape();
  }
  return {rows, weights[0]};
}

Array FullyConnected::evaluate(const Call& call) const {
  const Shape& weights = call.input(1).shape();
  const std::int64_t rows = call.input().size() / weights[1];
  const kernels::Geometry geometry{{1, rows, weights[1]}, {}, {1, rows, weights[0]}};
  const Array* bias = call.has(2) ? &call.value(2) : nullptr;
  if (call.input().element() == DataType::f32) {
    return finish_sums(call, kernels::convolve(call.value().as<float>(), call.value(1).as<float>(), geometry), bias,
                       activation);
  }
  if (auto result =
          packed_weighted(call, kernels::Filter::Kind::convolution, geometry, operands(call.operation), activation)) {
    return std::move(*result);
  }
  const Requantization scaling = requantization(operands(call.operation));
  auto sums = kernels::convolve(centred(call.value(), call.input()),
                                centred<std::int16_t>(call.value(1), scaling.weight_zero), geometry);
  return finish_sums(call, std::move(sums), bias, scaling, activation);
}

}  // namespace npuscope::tfl
