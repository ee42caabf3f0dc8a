#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace npuscope {

// `text` with control characters and invalid UTF-8 written as \xNN, so that a name cannot steer a terminal.
// Characters in `also` get a backslash in front.
std::string printable(std::string_view text, std::string_view also = {});

// printable(), cut in the middle to about `length` bytes.
std::string abbreviated(std::string_view text, std::size_t length = 60);

// "1 table", "2 tables".
std::string count_of(std::int64_t count, std::string_view noun);

// "512 B", "21.6 KiB".
std::string size_text(std::int64_t bytes);

}  // namespace npuscope
