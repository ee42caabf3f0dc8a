#include "operators/tfl/unary.h"

#include <array>
#include <numbers>

#include "numerics/functions.h"
#include "numerics/tables.h"
#include "operators/checks.h"
#include "operators/tfl/mapping.h"

namespace npuscope::tfl {
namespace {

using Kind = Unary::Kind;

float gelu(float x, bool approximate) {
  constexpr auto root_two_over_pi = static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return approximate ? 0.5F * x * (1 + std::tanh(root_two_over_pi * (x + 0.044715F * x * x * x)))
                     : 0.5F * x * std::erfc(x * (-std::numbers::sqrt2_v<float> / 2));
}

float real_value(const Unary& unary, float x) {
  switch (unary.kind) {
    case Kind::abs: return std::abs(x);
    case Kind::neg: return -x;
    case Kind::leaky_relu: return x > 0 ? x : x * unary.alpha;
    case Kind::hard_swish: return x * std::clamp(x + 3, 0.0F, 6.0F) / 6;
    case Kind::elu: return x < 0 ? std::expm1(x) : x;
    case Kind::gelu: return gelu(x, unary.approximate);
    case Kind::exp: return std::exp(x);
    case Kind::log: return std::log(x);
    case Kind::rsqrt: return 1 / std::sqrt(x);
    case Kind::sqrt: return std::sqrt(x);
    case Kind::square: return x * x;
    case Kind::sin: return std::sin(x);
    case Kind::cos: return std::cos(x);
    case Kind::floor: return std::floor(x);
    case Kind::ceil: return std::ceil(x);
    default: return std::nearbyint(x);
  }
}

// The function that TFLite puts in a table. Outside its domain, log gives the output's lowest value.
std::function<float(float)> tabulated(const Unary& unary, const Tensor& output) {
  const std::int64_t end = lowest_of(output.element());
  return [unary, beyond = output.scale() * static_cast<float>(end - output.zero())](float x) {
    if (unary.kind == Kind::elu && x < 0) {
      return std::exp(x) - 1;
    }
    return x <= 0 && unary.kind == Kind::log ? beyond : real_value(unary, x);
  };
}

Array evaluate_lines(const Unary& unary, const Call& call) {
  const Multiplier positive = unary.positive_slope(call.operation);
  const Multiplier negative = unary.negative_slope(call.operation);
  return map_quantized(call, [&](std::int32_t stored) {
    const std::int64_t x = stored - call.input().zero();
    if (unary.kind != Kind::leaky_relu) {
      return call.output().zero() + scale(unary.kind == Kind::abs ? std::abs(x) : -x, positive, Rounding::twice);
    }
    const std::int64_t steps = scale(x, x >= 0 ? positive : negative, Rounding::twice);
    return call.output().zero() + (x < 0 && unary.alpha < 0 ? -steps : steps);
  });
}

}  // namespace

std::string_view Unary::name() const {
  constexpr auto names = std::to_array<std::string_view>(
      {"tfl.abs", "tfl.neg", "tfl.leaky_relu", "tfl.hard_swish", "tfl.elu", "tfl.gelu", "tfl.exp", "tfl.log",
       "tfl.rsqrt", "tfl.sqrt", "tfl.square", "tfl.sin", "tfl.cos", "tfl.floor", "tfl.ceil", "tfl.round"});
  return names.at(static_cast<std::size_t>(kind));
}

void Unary::fields(Fields& field) {
  if (kind == Kind::leaky_relu) {
    field("alpha", alpha);
  } else if (kind == Kind::gelu) {
    field("approximate", approximate);
  }
}

Shape Unary::infer(const Operation& operation) const {
  require_input_count(operation, 1);
  const Tensor& input = *operation.input();
  if (input.element() == DataType::i32 && kind <= Kind::neg) {
    require_same_element(input, *operation.output());
    return input.shape();
  }
  require_activation_type(operation);
  if (kind >= Kind::sqrt) {
    require_element(input, {DataType::f32});
  } else if (kind >= Kind::hard_swish && kind <= Kind::gelu) {
    require_element(input, {DataType::f32, DataType::i8, DataType::u8});
  }
  return input.shape();
}

Multiplier Unary::positive_slope(const Operation& operation) const {
  return Multiplier::of(double{operation.input()->scale()} / operation.output()->scale());
}

Multiplier Unary::negative_slope(const Operation& operation) const {
  return kind == Kind::leaky_relu
             ? Multiplier::of(std::abs(double{operation.input()->scale()} * alpha / operation.output()->scale()))
             : positive_slope(operation);
}

std::vector<std::int64_t> Unary::table16(const Operation& operation) const {
  const Tensor& input = *operation.input();
  const Tensor& output = *operation.output();
  return interpolation_table(tabulated(*this, output), {input.scale(), input.zero()}, {output.scale(), output.zero()});
}

Array Unary::evaluate(const Call& call) const {
  const Tensor& input = call.input();
  const Tensor& output = call.output();
  if (input.element() == DataType::f32) {
    return map_reals(call, [&](float x) { return real_value(*this, x); });
  }
  if (input.element() == DataType::i32) {
    std::vector<std::int64_t> values = call.value().as<std::int64_t>();
    std::ranges::transform(values, values.begin(),
                           [&](std::int64_t x) { return kind == Kind::abs ? std::abs(x) : -x; });
    return call.result(values);
  }
  if (kind <= Kind::leaky_relu) {
    return evaluate_lines(*this, call);
  }
  if (input.element() == DataType::i16 && kind != Kind::rsqrt) {
    const std::vector<std::int64_t> table = table16(call.operation);
    return map_quantized(call, [&](std::int32_t stored) { return interpolate(table, stored); });
  }
  if (kind == Kind::hard_swish) {
    return map_quantized(call, [&](std::int32_t stored) {
      return output.zero() + hard_swish8(stored - input.zero(), input.scale(), output.scale());
    });
  }
  if (kind == Kind::rsqrt) {
    // TFLite stops at a negative input. A table needs an entry there, and takes that of 0.
    return map_quantized(call, [&](std::int32_t stored) {
      return stored <= input.zero()
                 ? highest_of(output.element())
                 : output.zero() + inverse_sqrt(stored - input.zero(), input.scale(), output.scale());
    });
  }
  return map_through_reals(call, tabulated(*this, output));
}

}  // namespace npuscope::tfl
