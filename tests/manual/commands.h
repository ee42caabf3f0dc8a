#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "page.h"

namespace npuscope::manual {

struct Command {
  enum class Kind : std::uint8_t {
    whole,
    synopsis,    // has a placeholder such as FILE, or only names a command and some of its flags
    graph_text,  // no command, but a model that must open
  };

  Kind kind = Kind::whole;
  std::string text;  // without its comment
  int line = 0;
  int status = 0;      // from a comment "# status 1"
  std::string output;  // as shown below it, if it has a prompt

  // Without any NAME=value in front.
  [[nodiscard]] std::vector<std::string> words() const;
};

// A block with no language, or a shell's, is graph text, or commands with "$ " before them and their output between,
// or else a command on each line. A span is a command if it starts like one.
std::vector<Command> commands_in(const Page& page);

// In `shown`, … stands for any text, and a line of it for any lines.
bool is_shown_as(std::string_view output, std::string_view shown);

}  // namespace npuscope::manual
