#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace npuscope {

// "4096", "0x1000", "384 KiB", "1.5M". K and M count in 1024s, however they are spelt.
std::optional<std::int64_t> parse_size(std::string_view text);

}  // namespace npuscope
