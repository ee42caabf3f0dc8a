#include "analysis/float_reference.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/real_values.h"
#include "analysis/runnable.h"
#include "base/error.h"
#include "operators/tfl/binary.h"
#include "operators/tfl/cast.h"
#include "operators/tfl/convolution.h"
#include "operators/tfl/custom.h"
#include "operators/tfl/fully_connected.h"
#include "operators/tfl/lstm.h"
#include "operators/tfl/opaque.h"
#include "operators/tfl/requantize.h"
#include "operators/tfl/svdf.h"
#include "operators/tfl/transpose_conv.h"
#include "simulate/module_simulator.h"

namespace npuscope {
namespace {

// A wide constant is a shape or an index, whatever its scale, unless it is known to be a bias.
bool is_real(const Tensor& tensor) {
  return has_scale(tensor.type) && (!tensor.constant || is_quantized(tensor.element()));
}

Array dequantized(const Array& stored, const TensorType& type) {
  return Array::of(DataType::f32, stored.shape, real_values(stored, type));
}

Array quantized(const Array& reals, const TensorType& type) {
  std::vector<double> values = in_stored_units(reals.as<double>(), type);
  for (double& value : values) {
    value = std::fmin(std::fmax(std::round(value), static_cast<double>(lowest_of(type.element))),
                      static_cast<double>(highest_of(type.element)));
  }
  return Array::of(type.element, reals.shape, values);
}

// What a change of scale comes to in real numbers.
struct Unchanged {
  [[nodiscard]] std::string_view name() const { return "float.unchanged"; }
  [[nodiscard]] Shape infer(const Operation& operation) const { return operation.input()->shape(); }
  [[nodiscard]] Array evaluate(const Call& call) const { return call.result(call.value().as<float>()); }
};

struct InIntegers {
  OperationRef original;

  [[nodiscard]] std::string_view name() const { return "float.in_integers"; }
  [[nodiscard]] std::vector<Shape> infer(const Operation& /*operation*/) const { return original->op.infer(*original); }
  [[nodiscard]] std::vector<Array> evaluate(const Call& call) const {
    std::vector<ArrayRef> operands = call.values;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (const TensorRef& input = original->inputs[i]; input && input->constant) {
        operands[i] = input->constant;
      } else if (input && is_real(*input)) {
        operands[i] = share(quantized(*operands[i], input->type));
      }
    }
    std::vector<Array> results;
    for (const ArrayRef& result : npuscope::evaluate(*original, operands, call.host)) {
      const Tensor& output = *original->output(results.size());
      results.push_back(is_real(output) ? dequantized(*result, output.type) : *result);
    }
    return results;
  }
};

// Positions among an operation's inputs. A bias is in the units of the products that it is added to.
struct BiasedProduct {
  int values = 0;
  int weights = 0;
  int bias = 0;
};

std::vector<BiasedProduct> biased_products(const Operator& op) {
  if (op.as<tfl::Convolution>() != nullptr || op.as<tfl::FullyConnected>() != nullptr) {
    return {{0, 1, 2}};
  }
  if (op.as<tfl::TransposeConv>() != nullptr) {
    return {{2, 1, 3}};
  }
  if (op.as<tfl::Svdf>() != nullptr) {
    return {{4, 2, 3}};
  }
  std::vector<BiasedProduct> gates;
  for (int gate = 0; gate <= tfl::Lstm::output_gate && op.as<tfl::Lstm>() != nullptr; ++gate) {
    gates.push_back({0, tfl::Lstm::input_weights + gate, tfl::Lstm::biases + gate});
  }
  return gates;
}

// Converters drop a ReLU that the output's range already applies. Without it, the float values would mean nothing.
template <class Definition>
std::optional<Operator> with_implied_relu(const Operation& operation) {
  const auto* definition = operation.op.as<Definition>();
  if (definition == nullptr || definition->activation != tfl::Activation::none) {
    return std::nullopt;
  }
  const Tensor& output = *operation.output();
  if (!is_real(output) || output.zero() != lowest_of(output.element())) {
    return std::nullopt;
  }
  const double top = double{output.scale()} * static_cast<double>(highest_of(output.element()) - output.zero());
  Definition changed = *definition;
  changed.activation = std::abs(top - 6) < output.scale() ? tfl::Activation::relu6 : tfl::Activation::relu;
  return changed;
}

std::optional<Operator> with_implied_relu(const Operation& operation) {
  if (const auto* binary = operation.op.as<tfl::Binary>()) {
    return binary->kind == tfl::Binary::Kind::add ? with_implied_relu<tfl::Binary>(operation) : std::nullopt;
  }
  const std::optional<Operator> convolution = with_implied_relu<tfl::Convolution>(operation);
  return convolution ? convolution : with_implied_relu<tfl::FullyConnected>(operation);
}

bool only_changes_scale(const Operation& operation) {
  const auto* requantize = operation.op.as<tfl::Requantize>();
  return (requantize != nullptr && requantize->kind == tfl::Requantize::Kind::quantize) ||
         (operation.op.as<tfl::Dequantize>() != nullptr && is_real(*operation.input()));
}

bool has_float_form(const Operation& in_float) {
  // A cast reads stored values, not the numbers that they stand for.
  if (in_float.op.as<tfl::Cast>() != nullptr) {
    return false;
  }
  // A plugin's simulation need not know float.
  if (in_float.op.as<tfl::Opaque>() != nullptr && !tfl::lacks_kernel(in_float)) {
    return tfl::table_function_of(in_float) != nullptr;
  }
  try {
    check(in_float);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

class Converter {
 public:
  std::vector<std::string> kept_in_integers;
  std::vector<std::string> given_a_relu;

  void convert(Graph& graph) {
    graph.inputs = converted(graph.inputs);
    graph.outputs = converted(graph.outputs);
    for (State& state : graph.states) {
      state = {converted(state.before), converted(state.after)};
    }
    for (OperationRef& operation : graph.operations) {
      operation = converted(operation);
    }
  }

 private:
  static TensorRef in_float(Tensor tensor) {
    if (tensor.constant) {
      tensor.constant = share(dequantized(*tensor.constant, tensor.type));
    }
    tensor.type = {DataType::f32, tensor.shape()};
    return share(std::move(tensor));
  }

  TensorRef converted(const TensorRef& tensor) {
    if (!tensor || !is_real(*tensor) ||
        (tensor->constant && std::ssize(tensor->constant->bytes) < tensor->type.bytes())) {
      return tensor;
    }
    TensorRef& known = tensors_[tensor];
    if (!known) {
      known = in_float(*tensor);
    }
    return known;
  }

  Tensors converted(Tensors tensors) {
    for (TensorRef& tensor : tensors) {
      tensor = converted(tensor);
    }
    return tensors;
  }

  static void convert_biases(const Operation& source, Operation& result) {
    for (const BiasedProduct& product : biased_products(source.op)) {
      const TensorRef bias = source.optional_input(product.bias);
      if (bias && bias->constant && is_integer(bias->element()) && is_real(*source.input(product.values))) {
        Tensor scaled = *bias;
        scaled.type.quantization = {.scales = source.input(product.weights)->type.quantization.scales, .axis = -1};
        for (float& scale : scaled.type.quantization.scales) {
          scale *= source.input(product.values)->scale();
        }
        result.inputs[product.bias] = in_float(std::move(scaled));
      }
    }
  }

  OperationRef converted(const OperationRef& source) {
    require<Unsupported>(!tfl::is_ethosu(*source), "a compiled file has no float form, but its source has");
    Operation result = *source;
    result.inputs = converted(source->inputs);
    result.outputs = converted(source->outputs);
    if (result.inputs == source->inputs && result.outputs == source->outputs) {
      return source;
    }
    convert_biases(*source, result);
    if (only_changes_scale(*source)) {
      result.op = Unchanged{};
    } else if (!has_float_form(result)) {
      result.op = InIntegers{source};
      kept_in_integers.push_back(source->label());
    } else if (const std::optional<Operator> clamped = with_implied_relu(*source)) {
      result.op = *clamped;
      given_a_relu.push_back(source->label());
    }
    return share(std::move(result));
  }

  std::map<TensorRef, TensorRef> tensors_;
};

}  // namespace

FloatReference::FloatReference(const Module& source) : inputs_(source.main().inputs) {
  Module module = runnable_part(source);
  module.arena_offsets.clear();
  Converter converter;
  for (Graph& graph : module.graphs) {
    converter.convert(graph);
  }
  kept_in_integers_ = std::move(converter.kept_in_integers);
  given_a_relu_ = std::move(converter.given_a_relu);
  in_float_ = {std::move(module)};
  reset();
}

Inference FloatReference::run(const std::vector<ArrayRef>& inputs, Keep keep, const Progress& progress) {
  check_inputs({.inputs = inputs_}, inputs);
  std::vector<ArrayRef> reals = inputs;
  for (std::size_t i = 0; i < reals.size(); ++i) {
    if (is_real(*inputs_[i])) {
      reals[i] = share(dequantized(*inputs[i], inputs_[i]->type));
    }
  }
  return simulator_->run(reals, keep, progress);
}

void FloatError::add(const Array& stored, const TensorType& type, const Array& reals) {
  const TensorType unscaled{reals.type, reals.shape};
  real += ErrorSums::between(reals, unscaled, stored, type);
  if (has_scale(type)) {
    const Array expected = Array::of(DataType::f64, reals.shape, in_stored_units(reals.as<double>(), type));
    steps += ErrorSums::between(expected, unscaled, stored, unscaled);
  }
}

std::map<int, FloatError> errors_against_float(const Module& source, const std::vector<std::vector<ArrayRef>>& frames,
                                               const Progress& progress) {
  FloatReference reference(source);
  const std::unique_ptr<Simulator> simulator = make_simulator({runnable_part(source)});
  const Tensors tensors = source.main().tensors();
  std::map<int, FloatError> errors;
  for (const std::vector<ArrayRef>& inputs : frames) {
    const Values stored = simulator->run(inputs, Keep::everything, progress).tensors;
    const Values reals = reference.run(inputs, Keep::everything, progress).tensors;
    for (const TensorRef& tensor : tensors) {
      progress.stop_if_asked();
      if (const auto found = reals.find(tensor->id); found != reals.end() && found->second->type == DataType::f32) {
        errors[tensor->id].add(*stored.at(tensor->id), tensor->type, *found->second);
      }
    }
  }
  return errors;
}

}  // namespace npuscope
