#include <algorithm>
#include <cmath>

#include "operators/tfl/convolution.h"
#include "operators/tfl/fully_connected.h"
#include "operators/tfl/transpose_conv.h"
#include "operators/tosa/convolution.h"
#include "passes/building.h"
#include "passes/ethosu/weighted_kernel.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"
#include "passes/tosa/windows.h"

namespace npuscope::passes {
namespace {

Reach reach_of_sums(const tfl::WeightedOperands& operands) {
  const std::int64_t channels = operands.output->shape().back();
  const std::int64_t taps = operands.weights->size() / channels;
  Reach each(channels, static_cast<double>(taps) * reach_of(*operands.input) * reach_of(*operands.weights));
  if (operands.bias && operands.bias->constant) {
    const std::vector<double> biases = operands.bias->constant->as<double>();
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      each[channel] += std::abs(biases.at(channel));
    }
  }
  return each;
}

// The operands of a layer in signed form, and what follows its sums.
class Layer {
 public:
  Layer(TosaBuilder& build, const tfl::WeightedOperands& operands, tfl::Activation activation)
      : build_(build), operands_(operands), activation_(activation) {
    require_quantized(*operands.input);
    scaling_ = tfl::requantization(operands);
    reach_ = reach_of_sums(operands);
  }

  [[nodiscard]] bool is_wide() const { return operands_.input->element() == DataType::i16; }
  [[nodiscard]] tosa::Accumulator accumulator() const {
    return is_wide() ? tosa::Accumulator::i48 : tosa::Accumulator::i32;
  }
  TensorRef input() { return build_.signed_form(operands_.input); }
  TensorRef weights() { return build_.signed_form(operands_.weights); }

  // The output channels from `first` on.
  TensorRef apply(Operator op, const TensorRef& map, const TensorRef& filters, std::int64_t first, std::int64_t count) {
    const std::int32_t weight_zero = scaling_.weight_zero + signed_zero(*operands_.weights) - operands_.weights->zero();
    const TensorRef sums = build_.add(std::move(op),
                                      {map, filters, bias(first, count), zero_operand(build_, *operands_.input),
                                       build_.list(DataType::i8, {weight_zero})},
                                      {sum_type()});
    std::vector<Multiplier> multipliers = scaling_.multipliers;
    if (multipliers.size() > 1) {
      multipliers.assign(scaling_.multipliers.begin() + first, scaling_.multipliers.begin() + first + count);
    }
    const Reach reach(reach_.begin() + first, reach_.begin() + first + count);
    return build_.activated(build_.to_output(sums, reach, {multipliers, scaling_.rounding}), activation_);
  }

  void finish(const TensorRef& result) {
    if (!build_.options().force_symmetric_int_weights) {
      warn_of_ignored_zero_point(build_.rewriter(), operands_, scaling_);
    }
    build_.finish(result);
  }

 private:
  [[nodiscard]] DataType sum_type() const { return is_wide() ? DataType::i48 : DataType::i32; }

  TensorRef bias(std::int64_t first, std::int64_t count) {
    const TensorRef& given = operands_.bias;
    if (!given) {
      return build_.list(sum_type(), std::vector<std::int64_t>(count));
    }
    if (!is_wide()) {
      return sliced(build_.rewriter(), reshaped(build_.rewriter(), given, {given->size()}), 0, first, count);
    }
    if (!given->constant) {
      refuse("constant-bias", "its bias is computed at run time, and TOSA has no conversion to int48",
             "Freeze the bias before converting.");
    }
    const std::vector<std::int64_t> all = given->constant->as<std::int64_t>();
    const auto [lowest, highest] = std::ranges::minmax(all);
    if (lowest < lowest_of(DataType::i48) || highest > highest_of(DataType::i48)) {
      refuse("bias-range", fmt::format("its biases run from {} to {}, beyond TOSA's 48 bits", lowest, highest),
             "Check the ranges that it was quantised with.");
    }
    return build_.list(DataType::i48, {all.begin() + first, all.begin() + first + count});
  }

  TosaBuilder& build_;
  tfl::WeightedOperands operands_;
  tfl::Activation activation_;
  tfl::Requantization scaling_;
  Reach reach_;  // of each channel
};

void legalise_convolution(TosaBuilder& build, const Operation& operation, const tfl::Convolution& convolution) {
  Rewriter& rewriter = build.rewriter();
  Layer layer(build, convolution.operands(operation), convolution.activation);
  const FittedWindow window = fitted_window(rewriter, layer.input(), convolution.window(operation));
  tosa::Convolution op{
      .pad = window.pad, .stride = window.stride, .dilation = window.dilation, .acc_type = layer.accumulator()};
  const TensorRef weights = layer.weights();
  const Shape& shape = weights->shape();
  const std::int64_t depth = window.input->shape()[3];
  if (convolution.depthwise) {
    op.kind = tosa::Convolution::Kind::depthwise_conv2d;
    const TensorRef filters = reshaped(rewriter, weights, {shape[1], shape[2], depth, shape[3] / depth});
    layer.finish(layer.apply(op, window.input, filters, 0, shape[3]));
    return;
  }
  // TOSA has no groups, so each is a convolution of its own.
  const std::int64_t groups = depth / shape[3];
  const std::int64_t count = shape[0] / groups;
  Tensors parts;
  for (std::int64_t group = 0; group < groups; ++group) {
    const TensorRef map = sliced(rewriter, window.input, 3, group * shape[3], shape[3]);
    parts.push_back(layer.apply(op, map, sliced(rewriter, weights, 0, group * count, count), group * count, count));
  }
  layer.finish(joined(rewriter, parts, 3));
}

void legalise_fully_connected(TosaBuilder& build, const Operation& operation, const tfl::FullyConnected& dense) {
  Layer layer(build, dense.operands(operation), dense.activation);
  const std::int64_t channels = operation.input(1)->shape()[0];
  const std::int64_t depth = operation.input(1)->shape()[1];
  const TensorRef rows = reshaped(build.rewriter(), layer.input(), {operation.input()->size() / depth, 1, 1, depth});
  const TensorRef filters = reshaped(build.rewriter(), layer.weights(), {channels, 1, 1, depth});
  const tosa::Convolution op{
      .pad = {0, 0, 0, 0}, .stride = {1, 1}, .dilation = {1, 1}, .acc_type = layer.accumulator()};
  layer.finish(layer.apply(op, rows, filters, 0, channels));
}

void legalise_transposed(TosaBuilder& build, const Operation& operation, const tfl::TransposeConv& transposed) {
  Layer layer(build, transposed.operands(operation), transposed.activation);
  const kernels::Window window = transposed.window(operation);
  require_level_8k(window);
  const TensorRef input = layer.input();
  const Shape& shape = operation.output()->shape();
  tosa::TransposeConv op{.stride = {window.y.stride, window.x.stride}, .acc_type = layer.accumulator()};
  for (const std::size_t axis : {1, 2}) {
    const kernels::Slide& slide = axis == 1 ? window.y : window.x;
    const std::int64_t written = (input->shape()[axis] - 1) * slide.stride + slide.taps - slide.pad_before;
    // TOSA crops less than a whole kernel. A slice takes off the rest.
    op.out_pad.insert(op.out_pad.end(),
                      {-slide.pad_before, std::max<std::int64_t>(shape[axis] - written, 1 - slide.taps)});
  }
  const TensorRef result = layer.apply(op, input, layer.weights(), 0, shape[3]);
  layer.finish(sliced(build.rewriter(), sliced(build.rewriter(), result, 1, 0, shape[1]), 2, 0, shape[2]));
}

void legalise(TosaBuilder& build, const Operation& operation) {
  if (const auto* convolution = operation.op.as<tfl::Convolution>()) {
    legalise_convolution(build, operation, *convolution);
  } else if (const auto* dense = operation.op.as<tfl::FullyConnected>()) {
    legalise_fully_connected(build, operation, *dense);
  } else if (const auto* transposed = operation.op.as<tfl::TransposeConv>()) {
    legalise_transposed(build, operation, *transposed);
  }
}

}  // namespace

Pass legalise_convolutions() {
  return {.name = "legalise-convolutions",
          .summary = "Makes each convolution and fully connected layer a convolution, a rescale and a clamp",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
