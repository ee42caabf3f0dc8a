#include <algorithm>

#include "analysis/real_values.h"
#include "analysis/roles.h"
#include "analysis/trace/steps.h"
#include "base/error.h"
#include "base/text.h"
#include "operators/centred.h"
#include "operators/npu/kernel.h"
#include "operators/tfl/binary.h"
#include "operators/tfl/convolution.h"
#include "operators/tfl/fully_connected.h"
#include "operators/tfl/pool.h"
#include "operators/tfl/reduce.h"
#include "operators/tfl/requantize.h"
#include "operators/tfl/sigmoid.h"
#include "operators/tfl/unary.h"

namespace npuscope {
namespace {

using namespace trace;
using Trace = std::function<ElementTrace(std::int64_t index)>;

Operand operand_of(const Tensor& tensor, const ValueOf& value_of) {
  return Operand::of(*value_of(tensor), tensor.zero());
}

// From a whole-number result to the stored value.
struct Ending {
  std::int32_t zero = 0;
  tfl::Range range;

  Ending(tfl::Activation activation, const Tensor& output)
      : zero(output.zero()), range(tfl::activation_range(activation, output)) {}

  ElementTrace operator()(ElementTrace trace, Multiplier multiplier, Rounding rounding = Rounding::twice) const {
    add_scaling(trace, multiplier, rounding);
    add_zero_point(trace, zero);
    add_clamp(trace, range.low, range.high);
    return trace;
  }
};

Trace weighted(Sliding sliding, const tfl::WeightedOperands& operands, tfl::Activation activation,
               const ValueOf& value_of) {
  const tfl::Requantization scaling = tfl::requantization(operands);
  sliding.weights = centred<std::int16_t>(*value_of(*operands.weights), scaling.weight_zero);
  const Shape biases = operands.bias ? value_of(*operands.bias)->as<std::int64_t>() : Shape();
  return
      [sliding = std::move(sliding), scaling, biases, end = Ending(activation, *operands.output)](std::int64_t index) {
        const std::size_t channel = index % sliding.output[3];
        ElementTrace trace{sliding.terms_for(index)};
        add_sum(trace, true);
        if (!biases.empty()) {
          add_bias(trace, biases[channel]);
        }
        return end(std::move(trace), scaling.multipliers[channel % scaling.multipliers.size()], scaling.rounding);
      };
}

Trace convolution(const tfl::Convolution& op, const Operation& operation, const ValueOf& value_of) {
  return weighted({.input = operand_of(*operation.input(), value_of),
                   .output = operation.output()->shape(),
                   .window = op.window(operation),
                   .channels_read = op.depthwise ? 1 : operation.input(1)->shape()[3],
                   .is_depthwise = op.depthwise},
                  op.operands(operation), op.activation, value_of);
}

Trace fully_connected(const tfl::FullyConnected& op, const Operation& operation, const ValueOf& value_of) {
  const Shape& weights = operation.input(1)->shape();
  const std::int64_t rows = operation.input()->size() / weights[1];
  Operand input = operand_of(*operation.input(), value_of);
  input.shape = {1, 1, rows, weights[1]};
  return weighted({.input = std::move(input),
                   .output = {1, 1, rows, weights[0]},
                   .channels_read = weights[1],
                   .is_depthwise = false},
                  op.operands(operation), op.activation, value_of);
}

Trace pool(const tfl::Pool& op, const Operation& operation, const ValueOf& value_of) {
  Sliding sliding{Operand::of(*value_of(*operation.input()), 0), operation.output()->shape(), op.window(operation)};
  return [sliding = std::move(sliding), op,
          range = tfl::activation_range(op.activation, *operation.output())](std::int64_t index) {
    ElementTrace trace{sliding.terms_for(index)};
    (op.average ? add_average : add_maximum)(trace);
    add_clamp(trace, range.low, range.high);
    return trace;
  };
}

Trace binary(const tfl::Binary& op, const Operation& operation, const ValueOf& value_of) {
  using Kind = tfl::Binary::Kind;
  const tfl::SumScaling scaling =
      op.kind == Kind::mul ? tfl::SumScaling{.output = tfl::product_scaling(operation)} : tfl::sum_scaling(operation);
  return [first = operand_of(*operation.input(0), value_of), second = operand_of(*operation.input(1), value_of),
          shape = operation.output()->shape(), kind = op.kind, scaling,
          end = Ending(op.activation, *operation.output())](std::int64_t index) {
    ElementTrace trace{{first.term_for(0, shape, index), second.term_for(1, shape, index)}};
    const auto operand = [&](const std::string& name, const TraceTerm& term, Multiplier multiplier) {
      add_step(trace, name + " input", centring_text(term), term.product());
      if (kind != Kind::mul) {
        add_step(trace, name + ", scaled",
                 fmt::format("left by {} bits, × {:.7g}, rounded", scaling.headroom, multiplier.real()),
                 scale_as_tflite(static_cast<std::int32_t>(term.product() << scaling.headroom), multiplier));
      }
      return trace.result;
    };
    const std::int64_t a = operand("First", trace.terms[0], scaling.first);
    const std::int64_t b = operand("Second", trace.terms[1], scaling.second);
    switch (kind) {
      case Kind::add: add_step(trace, "Sum", "first + second", a + b); break;
      case Kind::sub: add_step(trace, "Difference", "first − second", a - b); break;
      case Kind::mul: add_step(trace, "Product", "first × second", a * b); break;
      default: add_step(trace, "Square", "of first − second", (a - b) * (a - b));
    }
    return end(std::move(trace), scaling.output);
  };
}

Trace requantize(const tfl::Requantize& op, const Operation& operation, const ValueOf& value_of) {
  return [input = operand_of(*operation.input(), value_of), multiplier = op.multiplier(operation),
          end = Ending(op.activation(), *operation.output())](std::int64_t index) {
    ElementTrace trace{{input.term_for(0, input.shape, index)}};
    add_step(trace, "Input", centring_text(trace.terms[0]), trace.terms[0].product());
    return end(std::move(trace), multiplier);
  };
}

Trace sum_or_mean(const tfl::Reduce& op, const Operation& operation, const ValueOf& value_of) {
  return [input = operand_of(*operation.input(), value_of), kept = op.kept_shape(operation),
          multiplier = op.sum_multiplier(operation),
          end = Ending(tfl::Activation::none, *operation.output())](std::int64_t index) {
    const Strides strides = dense_strides(input.shape);
    const Shape position = coordinates_of(index, kept);
    Shape reduced = input.shape;
    std::int64_t start = 0;
    for (std::size_t axis = 0; axis < kept.size(); ++axis) {
      reduced[axis] /= kept[axis];
      start += position[axis] * strides[axis];
    }
    ElementTrace trace;
    for_each_offset(reduced, strides, start,
                    [&](std::int64_t offset) { trace.terms.push_back({0, offset, input.values[offset], input.zero}); });
    add_sum(trace, false);
    return end(std::move(trace), multiplier);
  };
}

Trace function_of_one_value(const Operation& operation, const ValueOf& value_of) {
  const Tensor& tensor = *operation.input();
  return [input = operand_of(tensor, value_of), step = tensor.scale(), title = operation.op.title(),
          results = evaluate(operation, {value_of(tensor)}).front()->as<std::int32_t>()](std::int64_t index) {
    ElementTrace trace{{input.term_for(0, input.shape, index)}};
    const double real = step * static_cast<double>(trace.terms[0].product());
    add_step(trace, "Input", fmt::format("stands for {:.6g}", real), trace.terms[0].stored);
    add_step(trace, "Function", title + ", as TFLite computes it", results.at(index));
    return trace;
  };
}

// Null for any other operator.
Trace tflite_trace(const Operation& operation, const ValueOf& value_of) {
  const Operator& any = operation.op;
  if (const auto* op = any.as<tfl::Convolution>()) {
    return convolution(*op, operation, value_of);
  }
  if (const auto* op = any.as<tfl::FullyConnected>()) {
    return fully_connected(*op, operation, value_of);
  }
  if (const auto* op = any.as<tfl::Pool>()) {
    return pool(*op, operation, value_of);
  }
  if (const auto* op = any.as<tfl::Binary>();
      op != nullptr && (op->kind <= tfl::Binary::Kind::mul || op->kind == tfl::Binary::Kind::squared_difference)) {
    return binary(*op, operation, value_of);
  }
  if (const auto* op = any.as<tfl::Requantize>()) {
    return requantize(*op, operation, value_of);
  }
  if (const auto* op = any.as<tfl::Reduce>(); op != nullptr && op->kind <= tfl::Reduce::Kind::sum) {
    return sum_or_mean(*op, operation, value_of);
  }
  const bool is_function = any.as<tfl::Sigmoid>() != nullptr || any.as<tfl::Unary>() != nullptr;
  return is_function ? function_of_one_value(operation, value_of) : nullptr;
}

}  // namespace

Tracer tracer_of(const Operation& operation, const ValueOf& value_of) {
  if (operation.op.as<npu::Kernel>() != nullptr) {
    return npu_tracer(operation, value_of);
  }
  const std::string title = printable(operation.op.title());
  require<Unsupported>(!only_moves(role_of(operation)), "{} only moves values, and computes nothing", title);
  require<Unsupported>(
      !operation.inputs.empty() && has_scale(operation.output()->type) &&
          std::ranges::any_of(operation.inputs, [](const TensorRef& input) { return input && has_scale(input->type); }),
      "{} does not go from quantised values to quantised values", title);
  Trace trace = tflite_trace(operation, value_of);
  require<Unsupported>(trace != nullptr, "{} is followed only at a step where it has become NPU kernels", title);
  return {operation.inputs, std::move(trace)};
}

}  // namespace npuscope
