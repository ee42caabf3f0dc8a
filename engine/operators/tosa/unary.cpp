#include "operators/tosa/unary.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "operators/checks.h"
#include "operators/tosa/rules.h"

namespace npuscope::tosa {
namespace {

using enum DataType;
using Kind = Unary::Kind;

constexpr auto names =
    std::to_array<std::string_view>({"tosa.abs", "tosa.negate", "tosa.bitwise_not", "tosa.clz", "tosa.logical_not",
                                     "tosa.ceil", "tosa.floor", "tosa.exp", "tosa.log", "tosa.reciprocal", "tosa.rsqrt",
                                     "tosa.sin", "tosa.cos", "tosa.erf", "tosa.sigmoid", "tosa.tanh"});

std::int64_t negated(std::int64_t value) {
  require<NoResult>(fits(-value, 32), "the negative of {} overflows i32", value);
  return -value;
}

std::int64_t of_integer(Kind kind, std::int64_t value) {
  switch (kind) {
    case Kind::abs: return value < 0 ? negated(value) : value;
    case Kind::bitwise_not: return ~value;
    case Kind::clz: return std::countl_zero(static_cast<std::uint32_t>(value));
    default: return value == 0 ? 1 : 0;
  }
}

double of_real(Kind kind, double value) {
  switch (kind) {
    case Kind::abs: return std::abs(value);
    case Kind::negate: return -value;
    case Kind::ceil: return std::ceil(value);
    case Kind::floor: return std::floor(value);
    case Kind::exp: return std::exp(value);
    case Kind::log: return std::log(value);
    case Kind::reciprocal: return 1 / value;
    case Kind::rsqrt: return 1 / std::sqrt(value);
    case Kind::sin: return std::sin(value);
    case Kind::cos: return std::cos(value);
    case Kind::erf: return std::erf(value);
    case Kind::sigmoid: return 1 / (1 + std::exp(-value));
    default: return std::tanh(value);
  }
}

std::int64_t interpolate_checked(const std::vector<std::int64_t>& samples, std::int64_t value) {
  const std::int64_t index = (value >> 7) + 256;
  const std::int64_t slope = samples[index + 1] - samples[index];
  // TOSA 1.0 forbids such a slope even where it is multiplied by 0, but softmaxes from before that rule rely on it.
  require<NoResult>(fits(slope, 16) || (value & 127) == 0,
                    "{} lies between the entries {} and {}, whose difference overflows i16", value, samples[index],
                    samples[index + 1]);
  return interpolate(samples, value);
}

}  // namespace

std::int64_t interpolate(const std::vector<std::int64_t>& samples, std::int64_t value) {
  const std::int64_t index = (value >> 7) + 256;
  return samples[index] * 128 + (samples[index + 1] - samples[index]) * (value & 127);
}

std::string_view Unary::name() const { return names.at(static_cast<std::size_t>(kind)); }

Shape Unary::infer(const Operation& operation) const {
  require_operands(operation, kind == Kind::negate ? 3 : 1);
  switch (kind) {
    case Kind::abs: require_kept_type(operation, {i32, f32}); break;
    case Kind::negate:
      require_kept_type(operation, {i8, i16, i32, f32});
      require_zero_point(operation, 1, *operation.input());
      require_zero_point(operation, 2, *operation.output());
      break;
    case Kind::bitwise_not: require_kept_type(operation, {i8, i16, i32}); break;
    case Kind::clz: require_kept_type(operation, {i32}); break;
    case Kind::logical_not: require_kept_type(operation, {boolean}); break;
    default: require_kept_type(operation, {f32});
  }
  return operation.input()->shape();
}

Array Unary::evaluate(const Call& call) const {
  if (is_float(call)) {
    return each_value<double>(call, [&](double value) { return of_real(kind, value); });
  }
  if (kind != Kind::negate) {
    return each_value<std::int64_t>(call, [&](std::int64_t value) { return of_integer(kind, value); });
  }
  const std::int32_t zeros = zero_point(call, 1) + zero_point(call, 2);
  const std::int64_t highest = highest_of(call.output().element());
  return each_value<std::int64_t>(
      call, [&](std::int64_t value) { return std::clamp(negated(value) + zeros, -highest - 1, highest); });
}

void Clamp::fields(Fields& field) {
  field("min_val", min_val);
  field("max_val", max_val);
  field("nan_mode", nan_mode, nan_mode_names);
}

Shape Clamp::infer(const Operation& operation) const {
  require_operands(operation, 1);
  require_kept_type(operation, {i8, i16, f32});
  require(min_val <= max_val, "min_val ({}) must not be above max_val ({})", min_val, max_val);
  for (const double bound : {min_val, max_val}) {
    require_fits("the bound", bound, operation.input()->element());
  }
  return operation.input()->shape();
}

Array Clamp::evaluate(const Call& call) const {
  const auto low = static_cast<float>(min_val);
  const auto high = static_cast<float>(max_val);
  return each_value<float>(call, [&](float value) {
    return std::isnan(value) && nan_mode == NanMode::ignore ? low : std::clamp(value, low, high);
  });
}

Shape Table::infer(const Operation& operation) const {
  require_operands(operation, 2);
  require_types(operation, {{i8, i8}, {i16, i32}});
  const Tensor& table = *operation.input(1);
  require_same_element(*operation.input(), table);
  const Shape needed{table.element() == i8 ? 256 : 513};
  require(table.shape() == needed, "the table has the shape {}, but for {} it must have {}", shape_text(table.shape()),
          name_of(table.element()), shape_text(needed));
  return operation.input()->shape();
}

Array Table::evaluate(const Call& call) const {
  const std::vector<std::int64_t> entries = call.value(1).as<std::int64_t>();
  if (call.input().element() == i8) {
    return each_value<std::int64_t>(call, [&](std::int64_t value) { return entries[value + 128]; });
  }
  return each_value<std::int64_t>(call, [&](std::int64_t value) { return interpolate_checked(entries, value); });
}

}  // namespace npuscope::tosa
