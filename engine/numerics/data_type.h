#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace npuscope {

// Numbered as in TFLite files. A value beyond these is a type newer than this program.
enum class DataType : std::uint8_t {  // NOLINT(readability-enum-initial-value): i48 stays clear of those
  f32,
  f16,
  i32,
  u8,
  i64,
  string,
  boolean,
  i16,
  complex64,
  i8,
  f64,
  complex128,
  u64,
  resource,
  variant,
  u32,
  u16,
  i4,
  bf16,
  i2,
  u4,
  f8e4m3,
  f8e5m2,
  i48 = 255,  // TOSA's wide accumulator, which TFLite lacks. An Array holds each in 8 bytes
};

std::string_view name_of(DataType type);
std::optional<DataType> data_type_named(std::string_view name);

// Bytes per element; 0 where elements are not a whole, fixed number of bytes.
int size_of(DataType type);

// True for the types that an Array can convert to and from numbers.
bool is_numeric(DataType type);
bool is_integer(DataType type);
bool is_signed(DataType type);
// int8, uint8 or int16.
bool is_quantized(DataType type);

// Integer types only.
std::int64_t lowest_of(DataType type);
std::int64_t highest_of(DataType type);

}  // namespace npuscope
