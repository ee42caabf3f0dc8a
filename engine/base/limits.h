#pragma once

#include <cstddef>
#include <cstdint>

// docs/formats.md states these to users.
namespace npuscope::limits {

inline constexpr std::int64_t file_bytes = std::int64_t{1} << 30;
inline constexpr std::int64_t structure_bytes = std::int64_t{1} << 28;  // names, shapes, scales and lists, once read
inline constexpr std::int64_t tensor_elements = std::int64_t{1} << 28;
inline constexpr std::int64_t arena_bytes = std::int64_t{1} << 30;
inline constexpr std::size_t rank = 8;
inline constexpr std::int64_t operators = 100'000;
inline constexpr std::int64_t tensors = 500'000;
inline constexpr std::uint32_t flatbuffer_tables = 5'000'000;
inline constexpr std::size_t npu_operations = 1'000'000;
inline constexpr std::int64_t npz_list_bytes = std::int64_t{1} << 20;  // of shapes or offsets
inline constexpr int bracket_depth = 64;
inline constexpr int call_depth = 32;
inline constexpr int graph_calls = 200'000;  // in one inference; a turn of a loop makes two

}  // namespace npuscope::limits
