#include "operators/tfl/lstm.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/sigmoid16.h"
#include "operators/checks.h"

namespace npuscope::tfl {
namespace {

constexpr int gates = 4;

void require_shape(const Tensor& tensor, const Shape& shape) {
  if (tensor.shape() != shape) {
    fail("{} has the shape {}, but must have {}", tensor.label(), shape_text(tensor.shape()), shape_text(shape));
  }
}

void require_plain_variant(const Lstm& lstm, const Operation& operation) {
  const auto has_any = [&](std::initializer_list<int> inputs) {
    return std::ranges::any_of(inputs, [&](int input) { return operation.optional_input(input) != nullptr; });
  };
  require<Unsupported>(operation.inputs.size() > Lstm::cell_state, "it lists {} inputs, and TFLite Micro needs 24",
                       operation.inputs.size());
  require<Unsupported>(has_any({Lstm::input_weights}), "an LSTM without an input gate is not known here");
  require<Unsupported>(!has_any({9, 10, 11}), "an LSTM with peepholes is not known here");
  require<Unsupported>(!has_any({16, 17}), "an LSTM with a projection is not known here");
  require<Unsupported>(!has_any({20, 21, 22, 23}), "an LSTM with layer normalisation is not known here");
  require<Unsupported>(!lstm.diagonal_recurrent_tensors, "diagonal recurrent weights are not known here");
  require<Unsupported>(lstm.activation == Lstm::CellActivation::tanh, "it is known here only with tanh as activation");
}

void require_types(const Operation& operation) {
  const Tensor& input = *operation.input();
  require_element(input, {DataType::f32, DataType::i8, DataType::i16});
  require_activation_type(operation);
  require_activation_type(operation, Lstm::hidden_state);
  const bool is_float = input.element() == DataType::f32;
  const DataType integer_bias = input.element() == DataType::i8 ? DataType::i32 : DataType::i64;
  require_element(*operation.input(Lstm::cell_state), {is_float ? DataType::f32 : DataType::i16});
  for (int gate = 0; gate < gates; ++gate) {
    require_element(*operation.input(Lstm::biases + gate), {is_float ? DataType::f32 : integer_bias});
    for (const int first : {Lstm::input_weights, Lstm::recurrent_weights}) {
      const Tensor& weights = *operation.input(first + gate);
      require_element(weights, {is_float ? DataType::f32 : DataType::i8});
      require<Unsupported>(is_float || weights.type.quantization.scales.size() == 1,
                           "it is known here only with one scale for each weight tensor");
    }
  }
}

// One unit's sums of products for one gate.
template <class Value>
struct GateSums {
  Value from_input;  // with the bias
  Value from_hidden;
};

struct FloatCell {
  float clip = 0;

  static float sigmoid(float x) { return x < -9 ? std::exp(x) : 1 / (1 + std::exp(-x)); }

  [[nodiscard]] float gate(int gate, GateSums<float> sums) const {
    const float sum = sums.from_input + sums.from_hidden;
    return gate == Lstm::cell_gate ? std::tanh(sum) : sigmoid(sum);
  }
  [[nodiscard]] float next_cell(const std::array<float, gates>& gate, float cell) const {
    const float next = gate[Lstm::forget_gate] * cell + gate[Lstm::input_gate] * gate[Lstm::cell_gate];
    return clip > 0 ? std::clamp(next, -clip, clip) : next;
  }
  [[nodiscard]] float next_hidden(float output_gate, float cell) const { return std::tanh(cell) * output_gate; }
};

struct IntegerCell {
  using Value = std::int64_t;

  LstmScaling scaling;
  Range hidden;  // less the zero point

  static Value saturated(Value value) { return std::clamp<Value>(value, -32768, 32767); }

  [[nodiscard]] Value gate(int gate, GateSums<Value> sums) const {
    const Value sum = saturated(saturated(scale(sums.from_input, scaling.from_input[gate], scaling.sum_rounding)) +
                                saturated(scale(sums.from_hidden, scaling.from_hidden[gate], scaling.sum_rounding)));
    return (gate == Lstm::cell_gate ? tanh16 : sigmoid16)(scale(sum, LstmScaling::to_function, Rounding::natural));
  }
  [[nodiscard]] Value next_cell(const std::array<Value, gates>& gate, Value cell) const {
    const Value kept = saturated(scale(gate[Lstm::forget_gate] * cell, scaling.kept, Rounding::twice));
    const Value added =
        saturated(scale(gate[Lstm::input_gate] * gate[Lstm::cell_gate], scaling.added, Rounding::twice));
    return std::clamp(kept + added, scaling.cell.low, scaling.cell.high);
  }
  [[nodiscard]] Value next_hidden(Value output_gate, Value cell) const {
    const Value squashed = tanh16(scale(cell, scaling.cell_to_function, Rounding::natural));
    return std::clamp(scale(squashed * output_gate, scaling.to_hidden, Rounding::twice), hidden.low, hidden.high);
  }
};

template <class Value>
std::vector<Value> shifted(std::vector<Value> values, const Tensor& tensor, int sign) {
  const auto offset = static_cast<Value>(is_quantized(tensor.element()) ? sign * tensor.zero() : 0);
  for (Value& value : values) {
    value += offset;
  }
  return values;
}

template <class Value, class Cell>
std::vector<Array> run(const Call& call, bool time_major, const Cell& arithmetic) {
  const auto without_zero = [&](int input) { return shifted(call.value(input).as<Value>(), call.input(input), -1); };
  std::array<std::vector<Value>, gates> input_weights;
  std::array<std::vector<Value>, gates> recurrent_weights;
  std::array<std::vector<Value>, gates> biases;
  for (int gate = 0; gate < gates; ++gate) {
    input_weights[gate] = without_zero(Lstm::input_weights + gate);
    recurrent_weights[gate] = without_zero(Lstm::recurrent_weights + gate);
    biases[gate] = call.value(Lstm::biases + gate).as<Value>();
  }
  const std::vector<Value> inputs = without_zero(0);
  std::vector<Value> hidden = without_zero(Lstm::hidden_state);
  std::vector<Value> cells = call.value(Lstm::cell_state).as<Value>();
  std::vector<Value> outputs(call.output().size());

  const Shape& shape = call.input().shape();
  const std::int64_t units = std::ssize(biases[0]);
  const auto dot = [](const std::vector<Value>& weights, std::int64_t unit, const Value* values, std::int64_t count) {
    return std::inner_product(values, values + count, weights.data() + unit * count, Value{0});
  };
  // In either layout, the rows of each batch come in the order of time.
  for (std::int64_t row = 0; row < shape[0] * shape[1]; ++row) {
    const std::int64_t state = (time_major ? row % shape[1] : row / shape[1]) * units;
    for (std::int64_t unit = 0; unit < units; ++unit) {
      std::array<Value, gates> values{};
      for (int gate = 0; gate < gates; ++gate) {
        values[gate] = arithmetic.gate(
            gate, {dot(input_weights[gate], unit, &inputs[row * shape[2]], shape[2]) + biases[gate][unit],
                   dot(recurrent_weights[gate], unit, &hidden[state], units)});
      }
      cells[state + unit] = arithmetic.next_cell(values, cells[state + unit]);
      outputs[row * units + unit] = arithmetic.next_hidden(values[Lstm::output_gate], cells[state + unit]);
    }
    std::copy_n(&outputs[row * units], units, &hidden[state]);
  }
  // The output is a copy of the hidden state, whatever its own quantisation says.
  const Tensor& encoding = call.input(Lstm::hidden_state);
  return {call.result(shifted(std::move(outputs), encoding, 1)),
          call.result(shifted(std::move(hidden), encoding, 1), 1), call.result(cells, 2)};
}

}  // namespace

void Lstm::fields(Fields& field) {
  static constexpr auto names = std::to_array<std::string_view>({"none", "relu", "relu_n1_to_1", "relu6", "tanh"});
  field("activation", activation, names);
  field("cell_clip", cell_clip);
  field("projection_clip", projection_clip);
  field("time_major", time_major);
  field("asymmetric_quantize_inputs", asymmetric_quantize_inputs);
  field("diagonal_recurrent_tensors", diagonal_recurrent_tensors);
}

std::vector<Shape> Lstm::infer(const Operation& operation) const {
  require_plain_variant(*this, operation);
  require_types(operation);
  require_rank(*operation.input(), 3);
  const Shape& input = operation.input()->shape();
  const std::int64_t units = operation.input(biases)->size();
  require<Unsupported>(units > 0 && operation.input()->size() > 0, "it is not known here for empty tensors");
  for (int gate = 0; gate < gates; ++gate) {
    require_shape(*operation.input(input_weights + gate), {units, input[2]});
    require_shape(*operation.input(recurrent_weights + gate), {units, units});
    require_shape(*operation.input(biases + gate), {units});
  }
  const std::int64_t batches = input[time_major ? 1 : 0];
  std::vector<Shape> shapes{{input[0], input[1], units}};
  for (const int state : {hidden_state, cell_state}) {
    const Tensor& before = *operation.input(state);
    require(before.size() == batches * units, "{} has {} elements, not {} for each of {} batches", before.label(),
            before.size(), units, batches);
    require_same_element(before, *operation.output(shapes.size()));
    shapes.push_back(before.shape());
  }
  return shapes;
}

std::vector<Array> Lstm::evaluate(const Call& call) const {
  const Tensor& hidden = call.input(hidden_state);
  if (hidden.element() == DataType::f32) {
    return run<float>(call, time_major, FloatCell{cell_clip});
  }
  const Range range{lowest_of(hidden.element()) - hidden.zero(), highest_of(hidden.element()) - hidden.zero()};
  return run<std::int64_t>(call, time_major, IntegerCell{lstm_scaling(*this, call.operation), range});
}

LstmScaling lstm_scaling(const Lstm& lstm, const Operation& operation) {
  const Tensor& hidden = *operation.input(Lstm::hidden_state);
  const bool wide_sums = hidden.element() == DataType::i16;
  const auto to_gate = [&](const Tensor& values, int weights) {
    const double product = double{values.scale()} * operation.input(weights)->scale();
    const Multiplier multiplier = Multiplier::of(product * 0x1p12);
    return wide_sums ? multiplier.reduced_to_15_bits() : multiplier;
  };
  const double cell_scale = operation.input(Lstm::cell_state)->scale();
  // For tanh, the cell state's scale counts as the nearest power of two.
  const int extra_bits = static_cast<int>(std::lround(std::log2(cell_scale))) + 12;
  require<Unsupported>(std::abs(extra_bits) < 15, "the cell state's scale of {} is not known here", cell_scale);
  const auto clip = static_cast<std::int64_t>(lstm.cell_clip > 0 ? std::min(lstm.cell_clip / cell_scale, 32767.0) : 0);

  LstmScaling scaling{.sum_rounding = wide_sums ? Rounding::natural : Rounding::twice,
                      .kept = Multiplier::of(0x1p-15),
                      .added = Multiplier::of(0x1p-30 / cell_scale),
                      .cell = lstm.cell_clip > 0 ? Range{-clip, clip} : Range{-32768, 32767},
                      .cell_to_function = {3U << std::max(extra_bits, 0), std::max(-extra_bits, 0)},
                      .to_hidden = Multiplier::of(0x1p-30 / hidden.scale())};
  for (int gate = 0; gate < gates; ++gate) {
    scaling.from_input[gate] = to_gate(*operation.input(), Lstm::input_weights + gate);
    scaling.from_hidden[gate] = to_gate(hidden, Lstm::recurrent_weights + gate);
  }
  return scaling;
}

}  // namespace npuscope::tfl
