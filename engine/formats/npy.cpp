#include "formats/npy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "kernels/movement.h"

namespace npuscope::npy {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct TypeCode {
  std::string_view code;
  DataType type;
};

constexpr auto type_codes = std::to_array<TypeCode>({
    {"i1", DataType::i8},
    {"u1", DataType::u8},
    {"i2", DataType::i16},
    {"u2", DataType::u16},
    {"i4", DataType::i32},
    {"u4", DataType::u32},
    {"i8", DataType::i64},
    {"i8", DataType::i48},  // NumPy has no such type, so it is read back as i64
    {"u8", DataType::u64},
    {"f2", DataType::f16},
    {"f4", DataType::f32},
    {"f8", DataType::f64},
    {"b1", DataType::boolean},
});

// What follows `key` and its colon in the header's dictionary.
std::string_view entry(std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of(": ", header.find(':', header.find(key)));
  require(start != std::string_view::npos, "its header has no '{}'", key);
  return header.substr(start);
}

Shape parse_shape(std::string_view tuple) {
  Shape shape;
  bool in_number = false;
  for (const char c : tuple.substr(0, tuple.find(')'))) {
    require(is_digit(c) || c == '(' || c == ',' || c == ' ' || c == 'L', "its header has a malformed shape");
    if (is_digit(c) && !in_number) {
      shape.push_back(0);
    }
    if (is_digit(c)) {
      shape.back() = std::min<std::int64_t>(shape.back() * 10 + (c - '0'), std::int64_t{1} << 40);
    }
    in_number = is_digit(c);
  }
  return shape;
}

Array from_fortran_order(Array array) {
  std::ranges::reverse(array.shape);
  Shape order(array.shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  return kernels::transpose(array, order);
}

struct Parts {
  std::string_view header;
  std::string_view description;
  ByteView data;
};

Parts split(ByteView file) {
  require(has_magic(file) && file.size() >= 12, "it is not a .npy file");
  const int version = file[6];
  require(version >= 1 && version <= 3, "its .npy format version is {}, and only 1 to 3 are known", version);
  const std::size_t header_start = version == 1 ? 10 : 12;
  const std::size_t header_size = version == 1 ? load<std::uint16_t>(&file[8]) : load<std::uint32_t>(&file[8]);
  require(header_size <= file.size() - header_start, "it ends inside its header");
  const std::string_view header = text_of(file.subspan(header_start, header_size));

  std::string_view description = entry(header, "descr").substr(1);
  description = description.substr(0, description.find_first_of("'\""));
  return {header, description, file.subspan(header_start + header_size)};
}

DataType type_of(std::string_view description) {
  const auto* known = std::ranges::find(type_codes, description.substr(description.empty() ? 0 : 1), &TypeCode::code);
  require(known != type_codes.end(), "its element type '{}' is not known", abbreviated(description));
  return known->type;
}

bool is_fortran_order(std::string_view header) { return entry(header, "fortran_order").starts_with("True"); }

}  // namespace

bool has_magic(ByteView file) { return text_of(file).starts_with(magic); }

Header header_of(ByteView start) {
  const auto [header, description, data] = split(start);
  return {std::string(description), parse_shape(entry(header, "shape")), is_fortran_order(header),
          std::ssize(start) - std::ssize(data), size_of(type_of(description))};
}

Array read(ByteView file) {
  const auto [header, description, data] = split(file);
  Array array{type_of(description), parse_shape(entry(header, "shape"))};
  const int width = size_of(array.type);
  require(std::ssize(data) == array.size() * width, "it has {} bytes of data, but its shape {} needs {}", data.size(),
          shape_text(array.shape), array.size() * width);
  array.bytes.assign(data.begin(), data.end());
  if (description.front() == '>') {
    for (auto element = array.bytes.begin(); element != array.bytes.end(); element += width) {
      std::reverse(element, element + width);
    }
  }
  return is_fortran_order(header) ? from_fortran_order(std::move(array)) : array;
}

Bytes data_of(ByteView file) {
  const Parts parts = split(file);
  return parts.description == "|O" ? Bytes() : Bytes(parts.data.begin(), parts.data.end());
}

Bytes write(const Array& array) {
  const auto* known = std::ranges::find(type_codes, array.type, &TypeCode::type);
  require<Unsupported>(known != type_codes.end(), "a .npy file cannot hold {}", name_of(array.type));
  return write(fmt::format("{}{}", size_of(array.type) == 1 ? '|' : '<', known->code), array.shape, array.bytes);
}

Bytes write(std::string_view type, const Shape& shape, ByteView data) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type,
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.resize(round_up(10 + std::ssize(header) + 1, 64) - 10, ' ');
  header.back() = '\n';

  Bytes file(magic.begin(), magic.end());
  file.insert(file.end(), {1, 0});
  append(file, static_cast<std::uint16_t>(header.size()));
  file.insert(file.end(), header.begin(), header.end());
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

}  // namespace npuscope::npy
