#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ethosu/stream.h"

namespace npuscope::ethosu {

std::string_view name_of(Function function);

// One short line, such as "CONV 3×3 → 25×5×64 i8".
std::string describe(const Job& job);

// The registers that matter to `job`, as names and readable values.
std::vector<std::pair<std::string, std::string>> properties(const Job& job);

// One line for each command: its offset, its name and its decoded fields.
std::string disassemble(const Stream& stream);

}  // namespace npuscope::ethosu
