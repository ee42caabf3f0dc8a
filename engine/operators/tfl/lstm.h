#pragma once

#include "numerics/multiplier.h"
#include "operators/tfl/options.h"

namespace npuscope::tfl {

// An LSTM over [batch,time,I], or [time,batch,I]. As in TFLite Micro, it has all four gates, and no peepholes,
// projection or layer normalisation. Outputs: the hidden state after each step, then the two new states.
struct Lstm {
  enum class CellActivation : std::uint8_t { none, relu, relu_n1_to_1, relu6, tanh };
  enum Gate : std::uint8_t { input_gate, forget_gate, cell_gate, output_gate };

  // Positions among the inputs. Each of the first three starts a run with one tensor for each gate.
  static constexpr int input_weights = 1;
  static constexpr int recurrent_weights = 5;
  static constexpr int biases = 12;
  static constexpr int hidden_state = 18;
  static constexpr int cell_state = 19;

  CellActivation activation = CellActivation::tanh;
  float cell_clip = 0;
  float projection_clip = 0;
  bool time_major = false;
  bool asymmetric_quantize_inputs = false;
  bool diagonal_recurrent_tensors = false;

  [[nodiscard]] std::string_view name() const { return "tfl.unidirectional_sequence_lstm"; }
  void fields(Fields& field);
  [[nodiscard]] Traits traits() const { return {.state_inputs = {hidden_state, cell_state}}; }
  [[nodiscard]] std::vector<Shape> infer(const Operation& operation) const;
  [[nodiscard]] std::vector<Array> evaluate(const Call& call) const;
};

// The integer arithmetic of a quantised LSTM. A gate is int16: 12 fraction bits before its function, and 15 after.
struct LstmScaling {
  static constexpr Multiplier to_function{3, 0};  // from a gate to the units of sigmoid16() and tanh16()

  std::array<Multiplier, 4> from_input;  // from a sum of products to each gate
  std::array<Multiplier, 4> from_hidden;
  Rounding sum_rounding = Rounding::twice;
  Multiplier kept;   // forget gate × cell state, to the cell state
  Multiplier added;  // input gate × cell gate, to the cell state
  Range cell;
  Multiplier cell_to_function;  // with natural rounding
  Multiplier to_hidden;         // output gate × tanh(cell state), to the hidden state
};

LstmScaling lstm_scaling(const Lstm& lstm, const Operation& operation);

}  // namespace npuscope::tfl
