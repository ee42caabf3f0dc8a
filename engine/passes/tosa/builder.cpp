#include "passes/tosa/builder.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "operators/tosa/conversion.h"
#include "passes/building.h"

namespace npuscope::passes {
namespace {

constexpr std::int32_t unsigned_offset = 128;

template <class Test>
bool any_channel(const Reach& reach, const Scaling& scaling, const Test& holds) {
  const std::vector<Multiplier>& multipliers = scaling.multipliers;
  for (std::size_t channel = 0; channel < std::max(reach.size(), multipliers.size()); ++channel) {
    if (holds(reach[channel % reach.size()], multipliers[channel % multipliers.size()])) {
      return true;
    }
  }
  return false;
}

class Obstacle : public std::runtime_error {
 public:
  explicit Obstacle(Refusal why) : std::runtime_error(why.reason), refusal(std::move(why)) {}
  Refusal refusal;
};

std::int32_t offset_of(DataType type) { return type == DataType::u8 ? unsigned_offset : 0; }

}  // namespace

TensorType signed_type(TensorType type) {
  if (type.element == DataType::u8) {
    type.element = DataType::i8;
    for (std::int64_t& zero : type.quantization.zero_points) {
      zero -= unsigned_offset;
    }
  }
  return type;
}

double reach_of(const Tensor& tensor) {
  return static_cast<double>(
      std::max(highest_of(tensor.element()) - tensor.zero(), tensor.zero() - lowest_of(tensor.element())));
}

std::int32_t signed_zero(const Tensor& tensor) { return tensor.zero() - offset_of(tensor.element()); }

TosaBuilder& TosaBuilder::as(std::string note, float scale) {
  note_ = std::move(note);
  scale_ = scale;
  return *this;
}

TensorRef TosaBuilder::add(Operator op, Tensors inputs, TensorType type) {
  if (const float scale = std::exchange(scale_, 0); scale > 0) {
    type.quantization = Quantization::of(scale, 0);
  }
  return rewriter_.add(std::move(op), std::move(inputs), std::move(type), std::exchange(note_, {}));
}

TensorRef TosaBuilder::constant(std::int64_t value) {
  return rewriter_.constant(Array::filled(DataType::i32, {}, value));
}

TensorRef TosaBuilder::list(DataType type, const std::vector<std::int64_t>& values) {
  return rewriter_.constant(Array::of(type, {std::ssize(values)}, values));
}

TensorRef TosaBuilder::add_elementwise(Operator op, Tensors inputs, DataType type, const TensorRef& last) {
  const std::size_t rank = std::ranges::max(inputs, {}, &Tensor::rank)->rank();
  for (TensorRef& input : inputs) {
    input = reshaped(rewriter_, input, extended(input->shape(), rank));
  }
  if (last) {
    inputs.push_back(last);
  }
  return add(std::move(op), std::move(inputs), {type});
}

TensorRef TosaBuilder::binary(Kind kind, const TensorRef& a, const TensorRef& b) {
  if (kind == Kind::mul) {
    return product(a, b);
  }
  return add_elementwise(tosa::Binary{kind}, {a, b}, kind >= Kind::equal ? DataType::boolean : a->element());
}

TensorRef TosaBuilder::unary(tosa::Unary::Kind kind, const TensorRef& input) {
  Tensors inputs{input};
  if (kind == tosa::Unary::Kind::negate) {
    inputs.insert(inputs.end(), 2, list(input->element(), {0}));
  }
  return add(tosa::Unary{kind}, std::move(inputs), {input->element()});
}

TensorRef TosaBuilder::product(const TensorRef& a, const TensorRef& b, int shift) {
  return add_elementwise(tosa::Binary{Kind::mul}, {a, b}, is_integer(a->element()) ? DataType::i32 : a->element(),
                         list(DataType::i8, {shift}));
}

TensorRef TosaBuilder::rounded_shift(const TensorRef& value, const TensorRef& bits) {
  return add_elementwise(tosa::Binary{.kind = Kind::arithmetic_right_shift, .round = true}, {value, bits},
                         value->element());
}

TensorRef TosaBuilder::select(const TensorRef& condition, const TensorRef& where_true, const TensorRef& where_false) {
  return add_elementwise(tosa::Select{}, {condition, where_true, where_false}, where_true->element());
}

TensorRef TosaBuilder::cast(const TensorRef& input, DataType type) {
  return input->element() == type ? input : add(tosa::Cast{}, {input}, {type});
}

TensorRef TosaBuilder::signed_form(const TensorRef& tensor) {
  if (tensor->element() != DataType::u8) {
    return tensor;
  }
  const TensorType type = signed_type(tensor->type);
  if (tensor->constant) {
    Array values{DataType::i8, type.shape, tensor->constant->bytes};
    for (std::uint8_t& byte : values.bytes) {
      byte ^= unsigned_offset;
    }
    return rewriter_.constant(std::move(values), type.quantization);
  }
  return rewriter_.add(tosa::Rescale{.input_unsigned = true},
                       {tensor, list(DataType::i32, {1 << 30}), list(DataType::i8, {30}),
                        list(DataType::u8, {unsigned_offset}), list(DataType::i8, {0})},
                       type);
}

TensorRef TosaBuilder::stored_form(const TensorRef& value, const TensorType& type) {
  if (type.element != DataType::u8 || value->element() == DataType::u8) {
    return value;
  }
  return rewriter_.add(tosa::Rescale{.output_unsigned = true},
                       {value, list(DataType::i32, {1 << 30}), list(DataType::i8, {30}), list(DataType::i8, {0}),
                        list(DataType::u8, {unsigned_offset})},
                       type);
}

TensorRef TosaBuilder::looked_up(const TensorRef& input, std::vector<std::int64_t> entries, const TensorType& output) {
  for (std::int64_t& entry : entries) {
    entry -= offset_of(output.element);
  }
  return add(tosa::Table{}, {signed_form(input), list(DataType::i8, entries)}, signed_type(output));
}

TensorRef TosaBuilder::interpolated(const TensorRef& input, const std::vector<std::int64_t>& samples) {
  return add(tosa::Table{}, {input, list(DataType::i16, samples)}, {DataType::i32});
}

TensorRef TosaBuilder::add_rescale(const TensorRef& input, std::int32_t input_zero, const Scaling& scaling,
                                   bool scale32, const TensorType& output, std::int32_t output_zero) {
  if (output_zero != 0 && output.element != DataType::i8) {
    const TensorRef steps = add_rescale(input, input_zero, scaling, scale32, {DataType::i32}, 0);
    const TensorRef stored = binary(Kind::add, steps, output_zero);
    return output.element == DataType::i32 ? stored : rescale(stored, 0, Scaling::power_of_two(0), output);
  }
  std::vector<std::int64_t> values;
  std::vector<std::int64_t> shifts;
  for (Multiplier multiplier : scaling.multipliers) {
    // A value must fit in as many bits as it is shifted by, and a dead channel's bias may be huge.
    multiplier.shift = multiplier.value == 0 ? 62 : multiplier.shift;
    if (multiplier.shift < 2 || multiplier.shift > 62 || multiplier.value > highest_of(DataType::i32)) {
      refuse("multiplier", fmt::format("its scales give a multiplier of {}, which TOSA cannot hold", multiplier.real()),
             "Check the ranges that it was quantised with.");
    }
    values.push_back(multiplier.value);
    shifts.push_back(multiplier.shift);
  }
  const tosa::Rescale attributes{.scale32 = scale32,
                                 .rounding_mode = scaling.rounding == Rounding::twice
                                                      ? tosa::RoundingMode::double_round
                                                      : tosa::RoundingMode::single_round,
                                 .per_channel = values.size() > 1};
  return add(attributes,
             {input, list(scale32 ? DataType::i32 : DataType::i16, values), list(DataType::i8, shifts),
              list(input->element(), {input_zero}), list(output.element, {output_zero})},
             output);
}

// Whoever asks for a multiplier of 31 bits has sums that fit in 32.
TensorRef TosaBuilder::narrowed(const TensorRef& sums) { return rescale16(sums, {{1U << 14, 14}}, {DataType::i32}); }

TensorRef TosaBuilder::rescale(TensorRef input, std::int32_t input_zero, const Scaling& scaling,
                               const TensorType& output, std::int32_t output_zero) {
  if (input->element() == DataType::i48) {
    input = narrowed(input);
  }
  if (input_zero != 0 && input->element() != DataType::i8) {
    input = binary(Kind::sub, cast(input, DataType::i32), std::exchange(input_zero, 0));
  }
  return add_rescale(input, input_zero, scaling, true, output, output_zero);
}

TensorRef TosaBuilder::rescale16(const TensorRef& input, const std::vector<Multiplier>& multipliers,
                                 const TensorType& output, std::int32_t output_zero) {
  return add_rescale(input, 0, {multipliers, Rounding::natural}, false, output, output_zero);
}

TensorRef TosaBuilder::widened(const TensorRef& tensor, int bits) {
  if (tensor->constant) {
    std::vector<std::int64_t> values = tensor->constant->as<std::int64_t>();
    for (std::int64_t& value : values) {
      value = (value - tensor->zero()) << bits;
    }
    return rewriter_.constant(Array::of(DataType::i32, tensor->shape(), values));
  }
  const std::int64_t largest =
      std::max(highest_of(tensor->element()) - tensor->zero() + 1, tensor->zero() - lowest_of(tensor->element()));
  if (bits > 0 && largest << bits > 1 << 29) {
    return binary(Kind::logical_left_shift, widened(tensor), bits);
  }
  return rescale(signed_form(tensor), signed_zero(*tensor), Scaling::power_of_two(bits), {DataType::i32});
}

TensorRef TosaBuilder::within_shift(const TensorRef& values, const Reach& reach, const Scaling& scaling) {
  const auto limit_of = [](Multiplier multiplier) {
    return std::int64_t{1} << (multiplier.value == 0 ? 31 : std::clamp(multiplier.shift - 1, 1, 31));
  };
  if (!any_channel(reach, scaling, [&](double most, Multiplier multiplier) {
        return std::min<double>(most, INT32_MAX) >= static_cast<double>(limit_of(multiplier));
      })) {
    return values;
  }
  std::vector<std::int64_t> lows;
  std::vector<std::int64_t> highs;
  for (const Multiplier multiplier : scaling.multipliers) {
    lows.push_back(-limit_of(multiplier));
    highs.push_back(limit_of(multiplier) - 1);
  }
  const auto bound = [&](const std::vector<std::int64_t>& each) {
    return each.size() == 1 ? constant(each.front()) : list(DataType::i32, each);
  };
  const TensorRef raised = binary(Kind::maximum, values, bound(lows));
  return binary(Kind::minimum, raised, bound(highs));
}

TensorRef TosaBuilder::to_output(TensorRef sums, const Reach& reach, const Scaling& scaling) {
  const Tensor& output = *visited_.output();
  if (sums->element() == DataType::i48) {
    if (scaling.rounding == Rounding::natural &&
        std::ranges::max(scaling.multipliers, {}, &Multiplier::value).value < 1U << 15) {
      // TOSA has no minimum for int48.
      if (any_channel(reach, scaling, [](double most, Multiplier by) { return most * by.real() > INT32_MAX; })) {
        rewriter_.warn(
            "its scaled sums can overflow 32 bits, as in TFLite. Check the ranges that it was quantised with");
      }
      return rescale16(sums, scaling.multipliers, signed_type(output.type), signed_zero(output));
    }
    sums = narrowed(sums);
  }
  return rescale(within_shift(sums, reach, scaling), 0, scaling, signed_type(output.type), signed_zero(output));
}

TensorRef TosaBuilder::activated(const TensorRef& value, tfl::Activation activation) {
  const Tensor& output = *visited_.output();
  if (activation == tfl::Activation::none) {
    return value;
  }
  if (is_quantized(output.element())) {
    const auto [low, high] = tfl::activation_range(activation, output);
    const std::int32_t offset = offset_of(output.element());
    return low == lowest_of(output.element()) && high == highest_of(output.element())
               ? value
               : add(tosa::Clamp{static_cast<double>(low - offset), static_cast<double>(high - offset)}, {value},
                     signed_type(output.type));
  }
  // TOSA has no clamp for int32. Every activation's bounds are whole numbers, so they serve for float too.
  const auto [low, high] = tfl::activation_range(activation, Tensor{.type = {DataType::i32}});
  const auto bound = [&](std::int64_t real) { return rewriter_.constant(Array::filled(output.element(), {}, real)); };
  const TensorRef raised = binary(Kind::maximum, value, bound(low));
  return high == highest_of(DataType::i32) ? raised : binary(Kind::minimum, raised, bound(high));
}

void TosaBuilder::finish(const TensorRef& value, Promise promise) {
  if (options_.exact && !promise.is_exact()) {
    refuse("exact", fmt::format("it may be off by {}: {}", count_of(promise.steps, "step"), promise.reason),
           "Leave out --exact to accept that.");
  }
  const Tensor& output = *visited_.output();
  replace_reshaped(rewriter_, visited_, stored_form(reshaped(rewriter_, value, output.shape()), output.type),
                   std::move(promise));
}

void refuse(std::string rule, std::string reason, std::string remedy) {
  throw Obstacle({std::move(rule), std::move(reason), std::move(remedy)});
}

void require_quantized(const Tensor& tensor) {
  if (!is_quantized(tensor.element())) {
    refuse("data-type",
           fmt::format("it computes in {}, and is legalised only for int8, uint8 and int16", name_of(tensor.element())),
           "Quantise this part of the model.");
  }
}

TensorRef zero_operand(TosaBuilder& build, const Tensor& tensor) {
  if (tensor.element() == DataType::i16 && tensor.zero() != 0) {
    refuse("zero-point",
           fmt::format("{} has the zero point {}, and TOSA's int16 has none", tensor.label(), tensor.zero()),
           "Quantise int16 tensors symmetrically.");
  }
  return build.list(signed_type(tensor.type).element, {signed_zero(tensor)});
}

Pass::Run legalising(void (*legalise)(TosaBuilder&, const Operation&)) {
  return for_each_operation([legalise](Rewriter& rewriter, const OperationRef& operation, const Options& options) {
    // TOSA has no empty tensors, and check-tosa says so.
    if (std::ranges::any_of(operation->outputs, [](const TensorRef& output) { return output->size() == 0; })) {
      return;
    }
    TosaBuilder build(rewriter, *operation, options);
    try {
      legalise(build, *operation);
    } catch (const Obstacle& obstacle) {
      rewriter.decline(obstacle.refusal);
    } catch (const InputError& error) {
      rewriter.decline({"no-tosa-form", error.cause(), ""});
    }
  });
}

}  // namespace npuscope::passes
