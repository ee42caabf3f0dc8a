#include <cmath>

#include "operators/npu/copy.h"
#include "operators/tfl/lstm.h"
#include "operators/view/views.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

using npu::Function;
using tfl::Lstm;

constexpr std::int64_t longest_sequence = 4096;
// The input's share of the gates is computed for a run of steps at once, to read its weights less often. With this
// many runs, the share takes no more memory than half of an int8 output.
constexpr std::int64_t runs_of_steps = 16;

using Gates = std::vector<Lstm::Gate>;

// The scale is only an annotation, for whoever reads the values.
TensorType fixed(int fraction_bits) {
  return {DataType::i16, {}, Quantization::of(std::ldexp(1.0F, -fraction_bits), 0)};
}

// One convolution that gives some gates their share of a tensor.
struct Projection {
  npu::Kernel kernel;
  Tensors constants;
};

// Gates that are worked out together. All four at once would take fewer commands, but twice the SRAM.
struct GateGroup {
  Projection of_input;
  Projection of_hidden;
  TensorRef from_input;
};

// Keeps the source's layout behind a leading 1, so a state is [1,batch,1,units] or [1,1,batch,units].
class Unroller {
 public:
  Unroller(Rewriter& rewriter, const Op<Lstm>& op)
      : rewriter_(rewriter),
        op_(op),
        scaling_(tfl::lstm_scaling(op.attributes(), *op)),
        time_axis_(op.attributes().time_major ? 1 : 2),
        units_(op.output()->shape()[2]) {}

  void unroll() {
    Shape state = extended(op_.output()->shape(), 4);
    const std::int64_t steps = std::exchange(state[time_axis_], 1);
    hidden_ = reshaped(rewriter_, op_.input(Lstm::hidden_state), state);
    cell_ = reshaped(rewriter_, op_.input(Lstm::cell_state), state);

    inputs_ = reshaped(rewriter_, op_.input(), extended(op_.input()->shape(), 4));
    std::array groups{group_of({Lstm::input_gate, Lstm::forget_gate}), group_of({Lstm::cell_gate}),
                      group_of({Lstm::output_gate})};
    Tensors outputs;
    for (step_ = 0; step_ < steps; ++step_) {
      advance(groups);
      outputs.push_back(hidden_);
    }
    const TensorRef output =
        rewriter_.add(view::Reshape{}, {joined(rewriter_, outputs, time_axis_)}, op_.output()->type);
    rewriter_.replace({output, saved(hidden_, 1), saved(cell_, 2)});
  }

 private:
  TensorRef stacked(const Gates& gates, int first_input) {
    Tensors parts;
    for (const Lstm::Gate gate : gates) {
      parts.push_back(op_.input(first_input + gate));
    }
    return joined(rewriter_, parts, 0);
  }

  Projection projection(const Gates& gates, const Tensor& values, int first_weights,
                        const std::array<Multiplier, 4>& multipliers) {
    npu::Kernel kernel{.function = Function::conv, .input_zero = values.zero(), .rounding = scaling_.sum_rounding};
    std::vector<float> scales;
    for (const Lstm::Gate gate : gates) {
      kernel.multipliers.insert(kernel.multipliers.end(), units_, multipliers[gate]);
      scales.insert(scales.end(), units_, op_.input(first_weights + gate)->scale());
    }
    Array weights = *stacked(gates, first_weights)->constant;
    weights.shape = {std::ssize(gates) * units_, 1, 1, values.shape().back()};
    return {kernel, {rewriter_.constant(std::move(weights), {scales, std::vector<std::int64_t>(scales.size())})}};
  }

  GateGroup group_of(const Gates& gates) {
    GateGroup group{projection(gates, *op_.input(), Lstm::input_weights, scaling_.from_input),
                    projection(gates, *hidden_, Lstm::recurrent_weights, scaling_.from_hidden)};
    group.of_input.constants.push_back(stacked(gates, Lstm::biases));
    return group;
  }

  TensorRef add(const npu::Kernel& kernel, Tensors inputs, TensorType type, std::string_view formula) {
    return rewriter_.add(kernel, std::move(inputs), std::move(type), fmt::format("step {}: {}", step_, formula));
  }

  TensorRef project(const Projection& projection, const TensorRef& values, std::string_view formula) {
    Tensors inputs = projection.constants;
    inputs.insert(inputs.begin(), values);
    return add(projection.kernel, std::move(inputs), fixed(12), formula);
  }

  TensorRef apply(ethosu::Activation function, const TensorRef& input, Multiplier multiplier,
                  std::string_view formula) {
    return add({.multipliers = {multiplier}, .rounding = Rounding::natural, .built_in = function}, {input}, fixed(15),
               formula);
  }

  TensorRef gates_of(GateGroup& group, ethosu::Activation function, std::string_view formula) {
    const std::int64_t steps = inputs_->shape()[time_axis_];
    const std::int64_t ahead = std::max<std::int64_t>(steps / runs_of_steps, 1);
    if (step_ % ahead == 0) {
      const TensorRef part = sliced(rewriter_, inputs_, time_axis_, step_, std::min(ahead, steps - step_));
      group.from_input = project(group.of_input, part, "from input = W x + bias");
    }
    const TensorRef share = sliced(rewriter_, group.from_input, time_axis_, step_ % ahead, 1);
    const TensorRef from_hidden = project(group.of_hidden, hidden_, "from hidden = R h");
    const TensorRef sums = add({Function::add}, {share, from_hidden}, fixed(12), "sums = from input + from hidden");
    return apply(function, sums, tfl::LstmScaling::to_function, formula);
  }

  void advance(std::array<GateGroup, 3>& groups) {
    using ethosu::Activation;
    const TensorRef opened = gates_of(groups[0], Activation::sigmoid, "i, f = sigmoid(sums)");
    const TensorRef candidate = gates_of(groups[1], Activation::tanh, "g = tanh(sums)");
    const TensorRef added = add({.function = Function::mul, .multipliers = {scaling_.added}},
                                {sliced(rewriter_, opened, 3, 0, units_), candidate}, cell_->type, "added = i × g");
    const TensorRef kept = add({.function = Function::mul, .multipliers = {scaling_.kept}},
                               {sliced(rewriter_, opened, 3, units_, units_), cell_}, cell_->type, "kept = f × c");
    npu::Kernel sum{Function::add};
    sum.clamp_to(scaling_.cell.low, scaling_.cell.high, DataType::i16);
    cell_ = add(sum, {kept, added}, cell_->type, "c = kept + added");
    const TensorRef shown = gates_of(groups[2], Activation::sigmoid, "o = sigmoid(sums)");
    const TensorRef squashed = apply(Activation::tanh, cell_, scaling_.cell_to_function, "squashed = tanh(c)");
    hidden_ = add({.function = Function::mul, .output_zero = hidden_->zero(), .multipliers = {scaling_.to_hidden}},
                  {shown, squashed}, hidden_->type, "h = o × squashed");
  }

  TensorRef saved(const TensorRef& value, std::size_t output) {
    const TensorType& type = op_.output(output)->type;
    return rewriter_.add(npu::Copy{}, {reshaped(rewriter_, value, type.shape)}, type,
                         "it is kept for the next inference");
  }

  Rewriter& rewriter_;
  const Op<Lstm>& op_;
  tfl::LstmScaling scaling_;
  std::size_t time_axis_;
  std::int64_t units_;
  std::int64_t step_ = 0;
  TensorRef inputs_;
  TensorRef hidden_;
  TensorRef cell_;
};

std::optional<Refusal> obstacle(const Op<Lstm>& op) {
  for (const Lstm::Gate gate : {Lstm::input_gate, Lstm::forget_gate, Lstm::cell_gate, Lstm::output_gate}) {
    for (const int first : {Lstm::input_weights, Lstm::recurrent_weights, Lstm::biases}) {
      const Tensor& tensor = *op.input(first + gate);
      if (!tensor.constant) {
        return Refusal{"constant-weights", fmt::format("{} is computed at run time", tensor.label()),
                       "Freeze the weights and the biases before converting."};
      }
      if (first != Lstm::biases && tensor.zero() != 0) {
        return Refusal{"zero-point", fmt::format("{} has the zero point {}", tensor.label(), tensor.zero()),
                       "Quantise the weights symmetrically."};
      }
    }
  }
  if (const std::int64_t steps = op.input()->shape()[op.attributes().time_major ? 0 : 1]; steps > longest_sequence) {
    return Refusal{"sequence-length",
                   fmt::format("it has {} steps, and at most {} are unrolled", steps, longest_sequence),
                   "Give it fewer steps in each inference: its state carries over."};
  }
  return std::nullopt;
}

void lower(Rewriter& rewriter, const Op<Lstm>& op) {
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  if (std::optional<Refusal> refusal = obstacle(op)) {
    rewriter.decline(std::move(*refusal));
    return;
  }
  Unroller(rewriter, op).unroll();
}

}  // namespace

Pass lower_lstm() {
  return {.name = "lower-lstm",
          .summary = "Unrolls each LSTM into 17 integer kernels for each step of time",
          .run = for_each<Lstm>(lower)};
}

}  // namespace npuscope::passes
