#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"

namespace npuscope::cli {

// True if words that do not start with one of our commands are meant as Vela's.
bool is_velas_form(const std::vector<std::string>& words);

// Does what `vela WORDS` does.
Reply in_place_of_vela(const std::vector<std::string>& words);

}  // namespace npuscope::cli
