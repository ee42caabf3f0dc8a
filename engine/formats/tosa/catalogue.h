#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/module.h"

// What both of TOSA's forms say about operators and constants.
namespace npuscope::tosa {

// The number that a flatbuffer gives to "tosa.add", and to the table of its attributes.
std::uint32_t code_of(std::string_view name);
std::string name_of_code(std::uint32_t code);

// An operator's attributes, in the order of their table.
std::vector<std::string_view> attribute_names(std::string_view name);

// Such an operand is a shape, where here it is a constant list of integers.
bool is_shape_operand(std::string_view name, std::size_t index);

// How many bytes `count` values take in a file, at `bits` each.
std::int64_t packed_size(std::int64_t count, int bits);
// Values of 48 bits take 6 bytes in a file, and those of 4 bits are widened to i8. The others are as in an Array.
Array unpacked(const TensorType& type, int bits, ByteView bytes);
Bytes packed(const Array& array);

// Throws unless the first graph can be written as TOSA.
void require_writable(const Module& module);

}  // namespace npuscope::tosa
