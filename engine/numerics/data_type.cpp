#include "numerics/data_type.h"

#include <array>
#include <limits>
#include <string>

namespace npuscope {
namespace {

struct Description {
  std::string_view name;
  int size;
};

constexpr auto descriptions = std::to_array<Description>({
    {"f32", 4},  {"f16", 2},      {"i32", 4},       {"u8", 1},     {"i64", 8},    {"string", 0},
    {"bool", 1}, {"i16", 2},      {"complex64", 8}, {"i8", 1},     {"f64", 8},    {"complex128", 16},
    {"u64", 8},  {"resource", 0}, {"variant", 0},   {"u32", 4},    {"u16", 2},    {"i4", 0},
    {"bf16", 2}, {"i2", 0},       {"u4", 0},        {"f8e4m3", 1}, {"f8e5m2", 1},
});

constexpr Description accumulator48{"i48", 8};

constexpr std::size_t codes = 256;

// A later TFLite's type keeps its number, so that graph text loses nothing.
std::string_view unknown_name(std::size_t code) {
  static const auto names = [] {
    std::array<std::string, codes> all;
    for (std::size_t i = 0; i < codes; ++i) {
      all[i] = "type" + std::to_string(i);
    }
    return all;
  }();
  return names[code];
}

Description describe(DataType type) {
  if (type == DataType::i48) {
    return accumulator48;
  }
  const auto index = static_cast<std::size_t>(type);
  return index < descriptions.size() ? descriptions[index] : Description{unknown_name(index), 0};
}

}  // namespace

std::string_view name_of(DataType type) { return describe(type).name; }

std::optional<DataType> data_type_named(std::string_view name) {
  for (std::size_t code = 0; code < codes; ++code) {
    if (name == name_of(static_cast<DataType>(code))) {
      return static_cast<DataType>(code);
    }
  }
  return std::nullopt;
}

int size_of(DataType type) { return describe(type).size; }

bool is_numeric(DataType type) {
  return is_integer(type) || type == DataType::f32 || type == DataType::f64 || type == DataType::boolean;
}

bool is_integer(DataType type) {
  return is_signed(type) || type == DataType::u8 || type == DataType::u16 || type == DataType::u32;
}

bool is_signed(DataType type) {
  return type == DataType::i8 || type == DataType::i16 || type == DataType::i32 || type == DataType::i48 ||
         type == DataType::i64;
}

bool is_quantized(DataType type) { return type == DataType::i8 || type == DataType::u8 || type == DataType::i16; }

std::int64_t lowest_of(DataType type) { return is_signed(type) ? -highest_of(type) - 1 : 0; }

std::int64_t highest_of(DataType type) {
  const int value_bits = (type == DataType::i48 ? 48 : 8 * size_of(type)) - (is_signed(type) ? 1 : 0);
  return std::numeric_limits<std::int64_t>::max() >> (63 - value_bits);
}

}  // namespace npuscope
