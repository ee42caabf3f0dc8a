#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace npuscope {

// The cells in a line of a table: trimmed, and without their double quotes. A space stands for any run of spaces.
// Empty cells at the end are dropped.
std::vector<std::string> fields_of(std::string_view line, char separator);

}  // namespace npuscope
