#include "operators/tfl/division.h"

#include <cmath>

#include "numerics/normalization.h"
#include "operators/checks.h"
#include "operators/tfl/no_result.h"
#include "operators/tfl/spread.h"

namespace npuscope::tfl {
namespace {

using Kind = Division::Kind;

template <class Value>
Value with_sign_of_divisor(Value remainder, Value divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

float of_reals(Kind kind, float a, float b) {
  switch (kind) {
    case Kind::div: return a / b;
    case Kind::floor_div:
      require<NoResult>(b != 0, "it divides by zero");
      return static_cast<float>(std::floor(double{a} / b));
    case Kind::floor_mod: return with_sign_of_divisor(std::fmod(a, b), b);
    default: return std::pow(a, b);
  }
}

std::int64_t wrapping_power(std::int64_t base, std::int64_t exponent) {
  require<NoResult>(exponent >= 0, "it raises an integer to the power of {}", exponent);
  std::uint32_t power = 1;
  for (auto square = static_cast<std::uint32_t>(base); exponent > 0; exponent /= 2, square *= square) {
    power *= exponent % 2 == 1 ? square : 1;
  }
  return static_cast<std::int32_t>(power);
}

std::int64_t of_integers(Kind kind, std::int64_t a, std::int64_t b) {
  if (kind == Kind::pow) {
    return wrapping_power(a, b);
  }
  require<NoResult>(b != 0, "it divides by zero");
  const std::int64_t remainder = kind == Kind::div ? a % b : with_sign_of_divisor(a % b, b);
  return kind == Kind::floor_mod ? remainder : (a - remainder) / b;
}

std::vector<std::int64_t> quantized_quotients(const Call& call) {
  const Multiplier multiplier =
      Multiplier::of(call.input(0).scale() / (double{call.input(1).scale()} * call.output().scale()));
  const std::int32_t zero_a = call.input(0).zero();
  const std::int32_t zero_b = call.input(1).zero();
  return map_pairs<std::int64_t>(call, [&](std::int64_t a, std::int64_t b) {
    require<NoResult>(b != zero_b, "it divides by zero");
    return scaled_quotient(static_cast<std::int32_t>(a - zero_a), static_cast<std::int32_t>(b - zero_b), multiplier);
  });
}

}  // namespace

std::string_view Division::name() const {
  constexpr auto names = std::to_array<std::string_view>({"tfl.div", "tfl.floor_div", "tfl.floor_mod", "tfl.pow"});
  return names.at(static_cast<std::size_t>(kind));
}

void Division::fields(Fields& field) {
  if (kind == Kind::div) {
    field("activation", activation, activation_names);
  }
}

Shape Division::infer(const Operation& operation) const {
  if (kind == Kind::div && size_of(operation.input()->element()) == 1) {
    require_activation_type(operation, 0);
    require_activation_type(operation, 1);
  } else {
    require_element(*operation.input(), {DataType::f32, DataType::i32});
    require_same_element(*operation.input(0), *operation.input(1));
    require_same_element(*operation.input(), *operation.output());
  }
  return broadcast(operation.input(0)->shape(), operation.input(1)->shape());
}

Array Division::evaluate(const Call& call) const {
  switch (call.input().element()) {
    case DataType::f32:
      return activated(call, map_pairs<float>(call, [&](float a, float b) { return of_reals(kind, a, b); }),
                       activation);
    case DataType::i32: {
      const auto apply = [&](std::int64_t a, std::int64_t b) { return of_integers(kind, a, b); };
      return activated(call, map_pairs<std::int64_t>(call, apply), activation);
    }
    default: return activated(call, quantized_quotients(call), activation);
  }
}

}  // namespace npuscope::tfl
