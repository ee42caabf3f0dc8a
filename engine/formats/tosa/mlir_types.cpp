#include "formats/tosa/mlir_types.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"

namespace npuscope::tosa::mlir {
namespace {

struct Scalar {
  std::string_view name;
  DataType element;
  int bits;
};

// Inside a quantised type, ui8 is spelled u8.
constexpr auto scalars = std::to_array<Scalar>({
    {"i1", DataType::boolean, 1},      {"i4", DataType::i8, 4},         {"i8", DataType::i8, 8},
    {"si8", DataType::i8, 8},          {"ui8", DataType::u8, 8},        {"u8", DataType::u8, 8},
    {"i16", DataType::i16, 16},        {"si16", DataType::i16, 16},     {"ui16", DataType::u16, 16},
    {"u16", DataType::u16, 16},        {"i32", DataType::i32, 32},      {"si32", DataType::i32, 32},
    {"ui32", DataType::u32, 32},       {"i48", DataType::i48, 48},      {"i64", DataType::i64, 64},
    {"si64", DataType::i64, 64},       {"index", DataType::i64, 64},    {"f16", DataType::f16, 16},
    {"bf16", DataType::bf16, 16},      {"f32", DataType::f32, 32},      {"f64", DataType::f64, 64},
    {"f8E4M3FN", DataType::f8e4m3, 8}, {"f8E5M2", DataType::f8e5m2, 8},
});

}  // namespace

Type TypeParser::parse_scalar() {
  const std::string_view name = in_.word();
  const auto* found = std::ranges::find(scalars, name, &Scalar::name);
  if (found == scalars.end()) {
    fail<Unsupported>("'{}' is not a type that is known here", abbreviated(name));
  }
  return {{found->element}, found->bits};
}

// <i8<-127:127>:f32:0, {0.5:1, 0.25}> or <i8:f32, 0.5:1>
Type TypeParser::parse_quantized() {
  in_.expect("<");
  Type type = parse_scalar();
  if (in_.peek() == '<') {
    in_.skip_brackets();
  }
  in_.expect(":");
  in_.word();
  Quantization& quantization = type.tensor.quantization;
  if (in_.accept(":")) {
    quantization.axis = static_cast<int>(std::min<std::int64_t>(integer_of(in_.digits()), limits::rank));
  }
  in_.expect(",");
  const auto parse_pair = [&] {
    quantization.scales.push_back(static_cast<float>(real_of(in_.literal())));
    quantization.zero_points.push_back(in_.accept(":") ? integer_of(in_.literal()) : 0);
  };
  if (in_.accept("{")) {
    in_.list("}", parse_pair);
  } else {
    parse_pair();
  }
  in_.expect(">");
  return type;
}

Type TypeParser::parse_tensor() {
  in_.expect("<");
  const bool is_unranked = in_.accept("*");
  if (is_unranked && !in_.accept_letter('x')) {
    in_.unexpected("'x'");
  }
  Shape shape;
  while (is_digit(in_.peek()) || in_.peek() == '?') {
    require(shape.size() < limits::rank, "a tensor has more than {} axes", limits::rank);
    shape.push_back(in_.accept("?") ? -1 : integer_of(in_.digits()));
    if (!in_.accept_letter('x')) {
      in_.unexpected("'x'");
    }
  }
  Type type = parse_type();
  require(type.tensor.shape.empty(), "a tensor's elements cannot be tensors");
  const Quantization& quantization = type.tensor.quantization;
  require(!quantization.is_per_channel() || (std::cmp_less(quantization.axis, shape.size()) &&
                                             shape[quantization.axis] == std::ssize(quantization.scales)),
          "there are {} scales, which is not the size of their axis", quantization.scales.size());
  type.tensor.shape = std::move(shape);
  type.is_unranked = is_unranked;
  in_.expect(">");
  return type;
}

Type TypeParser::parse_type() {
  const Scanner::Nesting nesting(in_);
  if (in_.accept("tensor")) {
    return parse_tensor();
  }
  if (in_.accept("!quant.uniform")) {
    return parse_quantized();
  }
  if (in_.accept("!tosa.shape")) {
    in_.expect("<");
    Type shape{{DataType::i64, {integer_of(in_.digits())}}, 64};
    in_.expect(">");
    return shape;
  }
  if (in_.peek() != '!') {
    return parse_scalar();
  }
  const std::string_view name = in_.word();
  require<Unsupported>(aliases_.contains(name), "'{}' is not a type that is known here", abbreviated(name));
  count(aliases_.at(name));
  return aliases_.at(name);
}

std::vector<Type> TypeParser::parse_types() {
  if (!in_.accept("(")) {
    return {parse_type()};
  }
  std::vector<Type> types;
  in_.list(")", [&] {
    tally_.add_structure(sizeof(Type));
    types.push_back(parse_type());
    in_.skip_any('{');
  });
  return types;
}

void TypeParser::parse_alias(std::string_view name) {
  in_.accept("type");
  aliases_[name] = parse_type();
}

void TypeParser::count(const Type& type) { tally_.add_structure(12 * std::ssize(type.tensor.quantization.scales)); }

}  // namespace npuscope::tosa::mlir
