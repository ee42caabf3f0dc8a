#include "operators/tosa/conversion.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "numerics/multiplier.h"
#include "operators/tosa/rules.h"

namespace npuscope::tosa {
namespace {

using enum DataType;

// One side of a rescale, whose flag decides how its bits are read.
struct Side {
  DataType type;
  bool is_unsigned;

  [[nodiscard]] DataType read_as() const {
    if (!is_unsigned) {
      return type;
    }
    return size_of(type) == 1 ? u8 : u16;
  }
  [[nodiscard]] std::int64_t mask() const { return is_unsigned ? highest_of(read_as()) : -1; }

  [[nodiscard]] std::int64_t zero_point(const Array& given) const {
    const std::int64_t stored = given.as<std::int64_t>().front();
    const std::int64_t zero = is_unsigned || type != i8 ? stored & mask() : static_cast<std::int8_t>(stored);
    require<NoResult>(zero == 0 || size_of(type) == 1 || (is_unsigned && zero == 32768),
                      "the zero point is {}, but for {} it must be 0{}", zero, name_of(read_as()),
                      is_unsigned ? " or 32768" : "");
    return zero;
  }
};

void check_side(const Tensor& tensor, bool is_unsigned, const Tensor& zero) {
  require(is_unsigned || is_signed(tensor.element()), "{} is {}, but is not marked as unsigned", tensor.label(),
          name_of(tensor.element()));
  require_single(zero, "zero point");
  if (!is_integer(zero.element()) || size_of(zero.element()) != size_of(tensor.element())) {
    require_same_element(zero, tensor);
  }
  if (zero.constant) {
    std::ignore = Side{tensor.element(), is_unsigned}.zero_point(*zero.constant);
  }
}

std::int64_t scaled(const Rescale& op, std::int64_t value, std::int32_t multiplier, std::int32_t shift) {
  require<NoResult>(multiplier >= 0, "the multiplier {} is negative", multiplier);
  require<NoResult>(shift >= 2 && shift <= 62, "the shift {} lies outside 2 to 62", shift);
  require<NoResult>(!op.scale32 || fits(value, shift), "{} does not fit {} bits, as a shift of {} requires", value,
                    shift, shift);
  const Rounding rounding = op.rounding_mode == RoundingMode::double_round ? Rounding::twice : Rounding::natural;
  return scale(value, {static_cast<std::uint32_t>(multiplier), shift}, rounding);
}

}  // namespace

Shape Cast::infer(const Operation& operation) const {
  require_operands(operation, 1);
  require_element(*operation.input(), {boolean, i8, i16, i32, f32});
  require_element(*operation.output(), {boolean, i8, i16, i32, f32});
  return operation.input()->shape();
}

Array Cast::evaluate(const Call& call) const {
  const DataType to = call.output().element();
  if (to == boolean || call.input().element() == boolean) {
    return each_value<double>(call, [](double value) { return value != 0 ? 1 : 0; });
  }
  if (!is_float(call)) {
    return call.result(call.value().as<std::int32_t>());  // Narrowing keeps the low bits.
  }
  if (to == f32) {
    return call.value();
  }
  const auto highest = static_cast<double>(highest_of(to));
  return each_value<double>(call, [&](double value) {
    require<NoResult>(!std::isnan(value), "NaN has no value in {}", name_of(to));
    return std::clamp(std::nearbyint(value), -highest - 1, highest);
  });
}

void Rescale::fields(Fields& field) {
  field("scale32", scale32);
  field("rounding_mode", rounding_mode, rounding_mode_names);
  field("per_channel", per_channel);
  field("input_unsigned", input_unsigned);
  field("output_unsigned", output_unsigned);
}

Shape Rescale::infer(const Operation& operation) const {
  require_operands(operation, 5);
  const Tensor& input = *operation.input();
  const Tensor& output = *operation.output();
  require_element(input, {i8, u8, i16, u16, i32, i48});
  require_element(output, {i8, u8, i16, u16, i32});
  require(!scale32 || input.element() != i48, "an input of i48 needs scale32 = false");
  require(scale32 || rounding_mode != RoundingMode::double_round, "double rounding needs scale32");
  require(!input_unsigned || !output_unsigned, "only one of the input and the output may be unsigned");
  require((!input_unsigned && !output_unsigned) || (size_of(input.element()) <= 2 && size_of(output.element()) <= 2),
          "it goes from {} to {}, but only rescales between 8 and 16 bits may be unsigned", name_of(input.element()),
          name_of(output.element()));
  require(!per_channel || input.rank() > 0, "per_channel needs an input with an axis");
  const std::int64_t channels = per_channel ? input.shape().back() : 1;
  for (const auto& [index, what, type] : {std::tuple{1, "multiplier", scale32 ? i32 : i16}, {2, "shift", i8}}) {
    const Tensor& given = *operation.input(index);
    require(given.element() == type && given.size() == channels, "the {} is {}, but must be {}[{}]", what,
            type_text(given.type), name_of(type), channels);
  }
  check_side(input, input_unsigned, *operation.input(3));
  check_side(output, output_unsigned, *operation.input(4));
  return input.shape();
}

Array Rescale::evaluate(const Call& call) const {
  const Side from{call.input().element(), input_unsigned};
  const Side to{call.output().element(), output_unsigned};
  const std::int64_t input_zero = from.zero_point(call.value(3));
  const std::int64_t output_zero = to.zero_point(call.value(4));
  const std::int64_t mask = from.mask();
  const std::int64_t lowest = lowest_of(to.read_as());
  const std::int64_t highest = highest_of(to.read_as());
  const std::vector<std::int64_t> values = call.value().as<std::int64_t>();
  const std::vector<std::int32_t> multipliers = call.value(1).as<std::int32_t>();
  const std::vector<std::int32_t> shifts = call.value(2).as<std::int32_t>();
  return each_element(call, [&](std::int64_t i) {
    const std::int64_t channel = per_channel ? i % std::ssize(shifts) : 0;
    const std::int64_t value = (values[i] & mask) - input_zero;
    const std::int64_t result = scaled(*this, value, multipliers[channel], shifts[channel]);
    require<NoResult>(fits(result, 32) && fits(result + output_zero, 32),
                      "{} * {} shifted right by {}, plus the zero point {}, overflows i32", value, multipliers[channel],
                      shifts[channel], output_zero);
    return std::clamp(result + output_zero, lowest, highest);
  });
}

}  // namespace npuscope::tosa
