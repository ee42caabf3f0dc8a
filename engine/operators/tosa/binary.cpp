#include "operators/tosa/binary.h"

#include <algorithm>
#include <cmath>

#include "operators/tfl/spread.h"
#include "operators/tosa/rules.h"

namespace npuscope::tosa {
namespace {

using enum DataType;
using Kind = Binary::Kind;
using tfl::spread;

constexpr auto names = std::to_array<std::string_view>(
    {"tosa.add", "tosa.sub", "tosa.mul", "tosa.intdiv", "tosa.maximum", "tosa.minimum", "tosa.pow",
     "tosa.arithmetic_right_shift", "tosa.logical_left_shift", "tosa.logical_right_shift", "tosa.bitwise_and",
     "tosa.bitwise_or", "tosa.bitwise_xor", "tosa.logical_and", "tosa.logical_or", "tosa.logical_xor", "tosa.equal",
     "tosa.greater", "tosa.greater_equal"});

// Ranks must agree. Early versions of TOSA let a tensor of rank 0 meet any other, which can mean only one thing.
Shape broadcast_ranks(const Shape& a, const Shape& b) {
  require(a.size() == b.size() || a.empty() || b.empty(), "the shapes {} and {} differ in rank", shape_text(a),
          shape_text(b));
  return broadcast(a, b);
}

void check_types(Kind kind, const Operation& operation) {
  switch (kind) {
    case Kind::add:
    case Kind::sub:
    case Kind::maximum:
    case Kind::minimum: require_kept_type(operation, {i32, f32}); break;
    case Kind::mul: require_types(operation, {{i8, i32}, {i16, i32}, {i32, i32}, {f32, f32}}); break;
    case Kind::intdiv: require_kept_type(operation, {i32}); break;
    case Kind::pow: require_kept_type(operation, {f32}); break;
    case Kind::logical_and:
    case Kind::logical_or:
    case Kind::logical_xor: require_kept_type(operation, {boolean}); break;
    case Kind::equal:
    case Kind::greater:
    case Kind::greater_equal: require_types(operation, {{i32, boolean}, {f32, boolean}}); break;
    default: require_kept_type(operation, {i8, i16, i32}); break;
  }
}

int product_shift(const Call& call) {
  const std::int32_t shift = call.value(2).as<std::int32_t>().front();
  require<NoResult>(shift >= 0 && shift <= 63, "the shift {} lies outside 0 to 63", shift);
  require<NoResult>(shift == 0 || call.input().element() == i32, "the shift is {}, but for {} it must be 0", shift,
                    name_of(call.input().element()));
  return shift;
}

std::int64_t within_32_bits(std::int64_t a, char sign, std::int64_t b, std::int64_t result) {
  require<NoResult>(fits(result, 32), "{} {} {} is {}, which overflows i32", a, sign, b, result);
  return result;
}

std::int64_t shifted_product(std::int64_t a, std::int64_t b, int shift) {
  if (shift == 0) {
    return a * b;  // Defined to keep its low 32 bits.
  }
  const std::int64_t result = ((a * b >> (shift - 1)) + 1) >> 1;
  require<NoResult>(fits(result, 32), "{} * {} shifted right by {} is {}, which overflows i32", a, b, shift, result);
  return result;
}

std::int64_t shifted(const Binary& op, std::int64_t a, std::int64_t amount, int bits) {
  require<NoResult>(amount >= 0 && amount < bits, "it shifts {} by {}, which lies outside 0 to {}", a, amount,
                    bits - 1);
  if (op.kind == Kind::logical_left_shift) {
    return a << amount;
  }
  if (op.kind == Kind::logical_right_shift) {
    return (a & ((std::int64_t{1} << bits) - 1)) >> amount;
  }
  return op.round && amount > 0 ? ((a >> (amount - 1)) + 1) >> 1 : a >> amount;
}

template <class Value>
Value compare(Kind kind, Value a, Value b) {
  const bool holds = (kind != Kind::greater && a == b) || (kind != Kind::equal && a > b);
  return holds ? 1 : 0;
}

std::int64_t of_integers(const Binary& op, std::int64_t a, std::int64_t b, int bits, int shift) {
  switch (op.kind) {
    case Kind::add: return within_32_bits(a, '+', b, a + b);
    case Kind::sub: return within_32_bits(a, '-', b, a - b);
    case Kind::mul: return shifted_product(a, b, shift);
    case Kind::intdiv: require<NoResult>(b != 0, "it divides {} by zero", a); return within_32_bits(a, '/', b, a / b);
    case Kind::maximum: return std::max(a, b);
    case Kind::minimum: return std::min(a, b);
    case Kind::arithmetic_right_shift:
    case Kind::logical_left_shift:
    case Kind::logical_right_shift: return shifted(op, a, b, bits);
    case Kind::bitwise_and: return a & b;
    case Kind::bitwise_or: return a | b;
    case Kind::bitwise_xor: return a ^ b;
    case Kind::logical_and: return a != 0 && b != 0 ? 1 : 0;
    case Kind::logical_or: return a != 0 || b != 0 ? 1 : 0;
    case Kind::logical_xor: return (a != 0) != (b != 0) ? 1 : 0;
    default: return compare(op.kind, a, b);
  }
}

float of_floats(const Binary& op, float a, float b) {
  switch (op.kind) {
    case Kind::add: return a + b;
    case Kind::sub: return a - b;
    case Kind::mul: return a * b;
    case Kind::maximum: return larger(a, b, op.nan_mode);
    case Kind::minimum: return smaller(a, b, op.nan_mode);
    case Kind::pow:
      require<NoResult>(std::isfinite(a) && std::isfinite(b) && (a > 0 || (a == 0 && b > 0)),
                        "TOSA does not define {} to the power of {}", a, b);
      return std::pow(a, b);
    default: return compare(op.kind, a, b);
  }
}

template <class Value, class Function>
Array each_pair(const Call& call, const Function& function) {
  const std::vector<Value> a = spread<Value>(call, 0);
  const std::vector<Value> b = spread<Value>(call, 1);
  return each_element(call, [&](std::int64_t i) { return function(a[i], b[i]); });
}

}  // namespace

std::string_view Binary::name() const { return names.at(static_cast<std::size_t>(kind)); }

void Binary::fields(Fields& field) {
  if (kind == Kind::arithmetic_right_shift) {
    field("round", round);
  } else if (kind == Kind::maximum || kind == Kind::minimum) {
    field("nan_mode", nan_mode, nan_mode_names);
  }
}

Shape Binary::infer(const Operation& operation) const {
  require_operands(operation, kind == Kind::mul ? 3 : 2);
  check_types(kind, operation);
  require_same_element(*operation.input(0), *operation.input(1));
  if (kind == Kind::mul) {
    require_single(*operation.input(2), "shift");
    require_element(*operation.input(2), {i8});
  }
  return broadcast_ranks(operation.input(0)->shape(), operation.input(1)->shape());
}

Array Binary::evaluate(const Call& call) const {
  const int shift = kind == Kind::mul ? product_shift(call) : 0;
  if (is_float(call)) {
    return each_pair<float>(call, [&](float a, float b) { return of_floats(*this, a, b); });
  }
  const int bits = 8 * size_of(call.input().element());
  return each_pair<std::int32_t>(call,
                                 [&](std::int64_t a, std::int64_t b) { return of_integers(*this, a, b, bits, shift); });
}

Shape Select::infer(const Operation& operation) const {
  require_operands(operation, 3);
  require_element(*operation.input(0), {boolean});
  require_element(*operation.output(), {boolean, i8, i16, i32, f32});
  Shape shape = operation.input(0)->shape();
  for (const std::size_t side : {1, 2}) {
    require_same_element(*operation.input(side), *operation.output());
    shape = broadcast_ranks(shape, operation.input(side)->shape());
  }
  return shape;
}

Array Select::evaluate(const Call& call) const {
  const std::vector<std::int16_t> conditions = spread<std::int16_t>(call, 0);
  const std::vector<double> where_true = spread<double>(call, 1);
  const std::vector<double> where_false = spread<double>(call, 2);
  return each_element(call, [&](std::int64_t i) { return conditions[i] != 0 ? where_true[i] : where_false[i]; });
}

}  // namespace npuscope::tosa
