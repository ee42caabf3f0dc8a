#include "operators/tfl/svdf.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "numerics/multiplier.h"
#include "operators/checks.h"

namespace npuscope::tfl {
namespace {

enum Input : std::uint8_t { values, feature_weights, time_weights, bias, memory };

// Advances `remembered`, and returns the outputs' sums. `to_memory` makes a feature of a sum of products.
template <class Value, class ToMemory>
std::vector<Value> advance(const Call& call, std::int64_t rank, std::vector<Value>& remembered, Value input_zero,
                           Value memory_zero, const ToMemory& to_memory) {
  const std::vector<Value> inputs = call.value(values).as<Value>();
  const std::vector<Value> by_feature = call.value(feature_weights).as<Value>();
  const std::vector<Value> by_time = call.value(time_weights).as<Value>();
  const std::int64_t width = call.input(feature_weights).shape()[1];
  const std::int64_t filters = call.input(time_weights).shape()[0];
  const std::int64_t length = call.input(time_weights).shape()[1];
  const auto biases = call.has(bias) ? call.value(bias).as<Value>() : std::vector<Value>(filters / rank);
  const auto dot = [](const Value* weights, const Value* data, std::int64_t count, Value zero) {
    return std::inner_product(weights, weights + count, data, Value{0}, std::plus(),
                              [&](Value weight, Value datum) { return weight * (datum - zero); });
  };

  std::vector<Value> sums;
  for (std::int64_t batch = 0; batch < call.input().shape()[0]; ++batch) {
    sums.insert(sums.end(), biases.begin(), biases.end());
    for (std::int64_t filter = 0; filter < filters; ++filter) {
      Value* history = &remembered[(batch * filters + filter) * length];
      std::shift_left(history, history + length, 1);
      history[length - 1] = to_memory(dot(&by_feature[filter * width], &inputs[batch * width], width, input_zero));
      sums[(batch * filters + filter) / rank] += dot(&by_time[filter * length], history, length, memory_zero);
    }
  }
  return sums;
}

std::vector<Array> evaluate_quantized(const Call& call, std::int64_t rank) {
  const Tensor& state = call.input(memory);
  const Multiplier to_state =
      Multiplier::of(double{call.input().scale()} * call.input(feature_weights).scale() / state.scale());
  const Multiplier to_output =
      Multiplier::of(double{state.scale()} * call.input(time_weights).scale() / call.output().scale());
  const std::int64_t low = lowest_of(state.element());
  const std::int64_t high = highest_of(state.element());
  // TFLite Micro adds the zero point after it saturates, so the feature may wrap.
  const auto to_memory = [&](std::int64_t sum) {
    const std::int64_t feature = std::clamp(scale(sum, to_state, Rounding::twice), low, high) + state.zero();
    return ((feature - low) & (high - low)) + low;
  };
  std::vector<std::int64_t> remembered = call.value(memory).as<std::int64_t>();
  std::vector<std::int64_t> sums =
      advance<std::int64_t>(call, rank, remembered, call.input().zero(), state.zero(), to_memory);
  for (std::int64_t& sum : sums) {
    sum = scale_as_tflite(static_cast<std::int32_t>(sum), to_output);
  }
  // It also leaves out the activation, which the output's range usually implies.
  return {activated(call, std::move(sums), Activation::none), call.result(remembered, 1)};
}

}  // namespace

void Svdf::fields(Fields& field) {
  field("rank", rank);
  field("activation", activation, activation_names);
  field("asymmetric_quantize_inputs", asymmetric_quantize_inputs);
}

std::vector<Shape> Svdf::infer(const Operation& operation) const {
  const Tensor& input = *operation.input();
  const Tensor& by_feature = *operation.input(feature_weights);
  const Tensor& by_time = *operation.input(time_weights);
  const Tensor& state = *operation.input(memory);
  const bool is_float = input.element() == DataType::f32;
  require_element(input, {DataType::f32, DataType::i8});
  require_activation_type(operation);
  require_same_element(input, by_feature);
  require_element(by_time, {input.element(), is_float ? DataType::f32 : DataType::i16});
  require_same_element(by_time, state);
  require_same_element(state, *operation.output(1));
  for (const Tensor* matrix : {&input, &by_feature, &by_time}) {
    require_rank(*matrix, 2);
    require<Unsupported>(matrix->size() > 0, "it is not known here for empty tensors");
    require<Unsupported>(!matrix->type.quantization.is_per_channel(),
                         "it is not known here with a scale for each channel");
  }
  const std::int64_t filters = by_feature.shape()[0];
  require(rank > 0 && filters % rank == 0, "its rank of {} does not divide its {} filters", rank, filters);
  require(by_feature.shape()[1] == input.shape()[1] && by_time.shape()[0] == filters &&
              state.size() == input.shape()[0] * by_time.size(),
          "weights of {} and {} do not suit an input of {} and a memory of {}", shape_text(by_feature.shape()),
          shape_text(by_time.shape()), shape_text(input.shape()), shape_text(state.shape()));
  if (const TensorRef biases = operation.optional_input(bias)) {
    require_element(*biases, {is_float ? DataType::f32 : DataType::i32});
    require(biases->size() == filters / rank, "there are {} biases for {} outputs", biases->size(), filters / rank);
  }
  return {{input.shape()[0], filters / rank}, state.shape()};
}

std::vector<Array> Svdf::evaluate(const Call& call) const {
  if (call.input().element() != DataType::f32) {
    return evaluate_quantized(call, rank);
  }
  std::vector<float> remembered = call.value(memory).as<float>();
  std::vector<float> sums = advance<float>(call, rank, remembered, 0, 0, std::identity());
  return {activated(call, std::move(sums), activation), call.result(remembered, 1)};
}

}  // namespace npuscope::tfl
