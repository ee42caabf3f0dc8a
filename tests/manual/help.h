#pragma once

#include <map>
#include <set>
#include <string>

// What the programs' --help offers.
namespace npuscope::manual {

using Flags = std::set<std::string>;

// Words such as -o, --json and --verbose-*.
Flags flags_in(const std::string& text);

// True if `flags` has `flag`. On either side, a closing * stands for any ending.
bool has_flag(const Flags& flags, const std::string& flag);

struct Help {
  std::map<std::string, Flags> commands;  // of npuscope-cli
  Flags in_place_of_vela;
  Flags window;  // none if it is not built
  Flags all;
};

const Help& help();

}  // namespace npuscope::manual
