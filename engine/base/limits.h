#pragma once

#include <cstddef>
#include <cstdint>

// docs/formats.md states these to users.
namespace npuscope::limits {

inline constexpr std::int64_t file_bytes = std::int64_t{1} << 30;
inline constexpr std::int64_t tensor_elements = std::int64_t{1} << 28;
inline constexpr std::int64_t arena_bytes = std::int64_t{1} << 30;
inline constexpr std::size_t rank = 8;
inline constexpr std::size_t operations = 1'000'000;
inline constexpr int call_depth = 32;
inline constexpr int graph_calls = 200'000;  // in one inference; a turn of a loop makes two

}  // namespace npuscope::limits
