#pragma once

#include <array>

#include "numerics/data_type.h"
#include "tosa_graph_generated.h"

namespace npuscope::tosa {

struct WireType {
  wire::Type code;
  DataType element;
  int bits;
};

// A reader takes the first with its code, and a writer the first with its element type.
inline constexpr auto wire_types = std::to_array<WireType>({
    {wire::Type::boolean, DataType::boolean, 8},
    {wire::Type::i8, DataType::i8, 8},
    {wire::Type::i16, DataType::i16, 16},
    {wire::Type::i32, DataType::i32, 32},
    {wire::Type::i48, DataType::i48, 48},
    {wire::Type::i64, DataType::i64, 64},
    {wire::Type::f32, DataType::f32, 32},
    {wire::Type::f16, DataType::f16, 16},
    {wire::Type::bf16, DataType::bf16, 16},
    {wire::Type::f8e4m3, DataType::f8e4m3, 8},
    {wire::Type::f8e5m2, DataType::f8e5m2, 8},
    {wire::Type::i4, DataType::i8, 4},
    {wire::Type::i8, DataType::u8, 8},
    {wire::Type::i16, DataType::u16, 16},
});

}  // namespace npuscope::tosa
