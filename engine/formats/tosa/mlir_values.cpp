#include "formats/tosa/mlir_values.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "formats/tosa/catalogue.h"

namespace npuscope::tosa::mlir {
namespace {

using Kind = Value::Kind;

// An integer type has no sign in MLIR, so 255 and -1 are the same i8.
std::int64_t integer_in(std::string_view literal, const Type& type) {
  const DataType element = type.tensor.element;
  if (element == DataType::boolean && (literal == "true" || literal == "false")) {
    return literal == "true" ? 1 : 0;
  }
  const std::int64_t value = integer_of(literal);
  if (type.bits == 64) {
    return value;
  }
  const std::int64_t count = std::int64_t{1} << type.bits;
  if (value >= count || value < (is_signed(element) ? -count / 2 : 0)) {
    fail("{} does not fit {} bits", value, type.bits);
  }
  return is_signed(element) && value >= count / 2 ? value - count : value;
}

// In hexadecimal, a float is given by its bits.
double real_in(std::string_view literal, DataType element) {
  require<Unsupported>(is_numeric(element), "values of type {} are not simulated", name_of(element));
  if (!literal.starts_with("0x")) {
    return element == DataType::f32 ? static_cast<float>(real_of(literal)) : real_of(literal);
  }
  return element == DataType::f32
             ? std::bit_cast<float>(static_cast<std::uint32_t>(integer_in(literal, {{DataType::u32}, 32})))
             : std::bit_cast<double>(integer_of(literal));
}

bool is_whole(DataType element) { return is_integer(element) || element == DataType::boolean; }

void read_element(Scanner& scanner, const Type& type, Bytes& bytes) {
  const DataType element = type.tensor.element;
  const std::string_view literal = scanner.literal();
  if (is_whole(element)) {
    append(bytes, integer_in(literal, type));
    bytes.resize(bytes.size() - 8 + size_of(element));
  } else if (element == DataType::f32) {
    append(bytes, static_cast<float>(real_in(literal, element)));
  } else {
    append(bytes, real_in(literal, element));
  }
}

void read_lists(Scanner& scanner, const Type& type, std::size_t axis, Bytes& bytes) {
  const Shape& shape = type.tensor.shape;
  if (axis == shape.size()) {
    read_element(scanner, type, bytes);
    return;
  }
  scanner.expect("[");
  std::int64_t count = 0;
  scanner.list("]", [&] {
    read_lists(scanner, type, axis + 1, bytes);
    ++count;
  });
  require(count == shape[axis], "this list has {}, but axis {} of {} has {}", count_of(count, "item"), axis,
          shape_text(shape), shape[axis]);
}

Array repeated(const Bytes& one, const TensorType& type) {
  Array array = Array::zeros(type.element, type.shape);
  for (std::size_t i = 0; i < array.bytes.size(); ++i) {
    array.bytes[i] = one[i % one.size()];
  }
  return array;
}

Array from_bytes(std::string bytes, const Type& type) {
  const std::int64_t count = element_count(type.tensor.shape);
  const std::int64_t size = std::ssize(bytes);
  const int bits = std::max(type.bits, 8);
  if (type.bits == 4) {
    std::ranges::transform(bytes, bytes.begin(), [](char byte) { return static_cast<char>(((byte & 15) ^ 8) - 8); });
  }
  if (size == packed_size(count, bits)) {
    return unpacked(type.tensor, bits, bytes_of(bytes));
  }
  // Up to LLVM 22, eight booleans share a byte.
  if (type.bits == 1 && size == packed_size(count, 1)) {
    return unpacked(type.tensor, 1, bytes_of(bytes));
  }
  require(size == bits / 8, "there are {} bytes, but {} needs {}", size, type_text(type.tensor),
          packed_size(count, bits));
  return repeated(unpacked({type.tensor.element}, bits, bytes_of(bytes)).bytes, type.tensor);
}

Attribute::Value number_of(const Value& value) {
  const bool looks_whole = value.text.starts_with("0x") || value.text.find_first_of(".eE") == std::string::npos;
  const Type type = value.type.value_or(Type{{looks_whole ? DataType::i64 : DataType::f64}, 64});
  if (is_whole(type.tensor.element)) {
    return integer_in(value.text, type);
  }
  return real_in(value.text, type.tensor.element);
}

}  // namespace

Array elements_of(const Value& value, const Document& document, Scanner& scanner) {
  scanner.move_to(value.position);
  if (!value.type || (value.kind != Kind::dense && value.kind != Kind::resource)) {
    fail<Unsupported>("its values are in a form that is not read");
  }
  const Type& type = *value.type;
  if (value.kind == Kind::resource) {
    const auto found = document.resources.find(value.text);
    require<Unsupported>(found != document.resources.end(),
                         "its values were elided when the text was printed. Print it again with them");
    scanner.move_to(found->second);
    const std::string bytes = bytes_of_hex(scanner.raw_string());
    // The first four give an alignment.
    return from_bytes(bytes.substr(std::min<std::size_t>(4, bytes.size())), type);
  }
  // People shorten long constants by hand, too.
  require<Unsupported>(!scanner.accept("...") && !scanner.accept("\"__elided__\""),
                       "its values were elided from the text. Print it again with them");
  Array array{type.tensor.element, type.tensor.shape};
  if (scanner.peek() == '"') {
    array = from_bytes(bytes_of_hex(scanner.raw_string()), type);
  } else if (scanner.peek() == '[') {
    read_lists(scanner, type, 0, array.bytes);
  } else if (scanner.peek() != '>' || array.size() > 0) {
    read_element(scanner, type, array.bytes);
    array = repeated(array.bytes, type.tensor);
  }
  scanner.expect(">");
  return array;
}

Attribute::Value attribute_value(const Value& value, const Document& document, Scanner& scanner) {
  scanner.move_to(value.position);
  if (value.kind == Kind::word && (value.text == "true" || value.text == "false")) {
    return value.text == "true";
  }
  if (value.kind == Kind::word || value.kind == Kind::string) {
    return lower_case(value.text);
  }
  if (value.kind == Kind::number) {
    return number_of(value);
  }
  if (value.kind == Kind::dense && value.type && is_integer(value.type->tensor.element) &&
      element_count(value.type->tensor.shape) <= 1 << 16) {
    return elements_of(value, document, scanner).as<std::int64_t>();
  }
  require<Unsupported>(value.kind == Kind::list, "its attribute '{}' is of a kind that is not known here",
                       abbreviated(value.key));
  Shape integers;
  integers.reserve(value.items.size());
  for (const Value& item : value.items) {
    scanner.move_to(item.position);
    const Attribute::Value number = item.kind == Kind::number ? number_of(item) : Attribute::Value();
    require<Unsupported>(std::holds_alternative<std::int64_t>(number), "its attribute '{}' is not a list of integers",
                         abbreviated(value.key));
    integers.push_back(std::get<std::int64_t>(number));
  }
  return integers;
}

}  // namespace npuscope::tosa::mlir
