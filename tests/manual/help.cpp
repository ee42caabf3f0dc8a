#include "help.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "base/error.h"
#include "scratch.h"

namespace npuscope::manual {

Flags flags_in(const std::string& text) {
  static const std::regex flag(R"((?:^|[\s\[`,"'(])(--?[A-Za-z][\w-]*\*?))");
  return {std::sregex_token_iterator(text.begin(), text.end(), flag, 1), {}};
}

bool has_flag(const Flags& flags, const std::string& flag) {
  const auto covers = [](const std::string& pattern, const std::string& word) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1)) : word == pattern;
  };
  return std::ranges::any_of(flags,
                             [&](const std::string& other) { return covers(other, flag) || covers(flag, other); });
}

const Help& help() {
  static const Help found = [] {
    Help result;
    Scratch scratch;
    // Only the names at the start of a line, since a description may mention a flag of another command.
    const auto offered_by = [&](const std::string& command) {
      const Outcome outcome = scratch.run(command + " --help | grep -oE '^ +-[^ ]+'");
      require(outcome.status == 0, "{} --help lists no flags: {}", command, outcome.errors);
      Flags flags = flags_in(outcome.output);
      result.all.insert(flags.begin(), flags.end());
      return flags;
    };
    std::istringstream names(
        scratch.run(R"(npuscope-cli --help | sed -nE '/^Subcommands/,$s/^  ([a-z]+) .*/\1/p')").output);
    for (std::string name; names >> name;) {
      result.commands[name] = offered_by("npuscope-cli " + name);
    }
    require(!result.commands.empty(), "npuscope-cli --help lists no commands");
    result.in_place_of_vela = offered_by("npuscope-cli model.tflite");
    if (has_window) {
      result.window = offered_by("npuscope");
    }
    return result;
  }();
  return found;
}

}  // namespace npuscope::manual
