#include "commands.h"

#include <algorithm>
#include <iterator>
#include <regex>
#include <sstream>

#include "help.h"

namespace npuscope::manual {
namespace {

Command command_of(const std::string& line, int number) {
  static const std::regex comment(R"(\s+#(?: status (\d+))?(?: .*|:.*)?$)");
  static const std::regex placeholder(
      R"((^| )(\[[-A-Z].*|(A|B|BYTES|COMMAND|COMPILED|DIR|FILE|FLAGS|FOLDER|MODEL|N|NAME|OFFSET|OUT|PASS|PATH|TENSOR)( |$)))");
  Command command{.text = line, .line = number};
  if (std::smatch found; std::regex_search(line, found, comment)) {
    command.text = found.prefix();
    command.status = found[1].matched ? std::stoi(found[1]) : 0;
  }
  if (std::regex_search(command.text, placeholder)) {
    command.kind = Command::Kind::synopsis;
  }
  return command;
}

void add_block(const Code& block, std::vector<Command>& commands) {
  static const std::regex shell("|sh|bash|shell|console");
  static const std::regex graph_text(R"(^(%|npuscope \d+\n|graph "))");
  if (!std::regex_match(block.language, shell)) {
    return;
  }
  if (std::regex_search(block.text, graph_text)) {
    commands.push_back({Command::Kind::graph_text, block.text, block.line});
    return;
  }
  const bool has_prompts = block.text.starts_with("$ ");
  std::istringstream lines(std::regex_replace(block.text, std::regex(R"(\\\n\s*)"), ""));
  int number = block.line;
  for (std::string line; std::getline(lines, line); ++number) {
    if (has_prompts && !line.starts_with("$ ")) {
      commands.back().output += line + "\n";
    } else if (!line.empty() && !line.starts_with('#')) {
      commands.push_back(command_of(line.substr(has_prompts ? 2 : 0), number));
      if (has_prompts) {
        commands.back().kind = Command::Kind::whole;
      }
    }
  }
}

void add_span(const Code& span, std::vector<Command>& commands) {
  static const std::regex program(
      R"(npuscope(-cli)?|\w+_tests|vela|cc|cmake|ctest|ninja|pytest|python3?|pip|git|sudo|apt(-get)?)");
  static const std::regex script(R"((\./dev|\.ci/|scripts/|build/(venv/)?bin/)[\w-]*)");
  static const std::regex mere_name(R"(.*/(npuscope[\w-]*)?)");
  Command command = command_of(span.text, span.line);
  const std::vector<std::string> words = command.words();
  if (words.empty()) {
    return;
  }
  if (words.size() > 1 && help().commands.contains(words[0])) {
    commands.push_back({Command::Kind::synopsis, "npuscope-cli " + command.text, span.line});
  } else if (words.size() == 1 ? std::regex_match(words[0], script) && !std::regex_match(words[0], mere_name)
                               : std::regex_match(words[0], script) || std::regex_match(words[0], program)) {
    const bool takes_a_file = words[0] == "npuscope-cli" && words[1] != "passes" && help().commands.contains(words[1]);
    if (takes_a_file && (words.size() == 2 || words[2].starts_with('-'))) {
      command.kind = Command::Kind::synopsis;
    }
    commands.push_back(command);
  }
}

}  // namespace

std::vector<std::string> Command::words() const {
  static const std::regex assignment(R"([A-Z_]+=.*)");
  std::istringstream stream(text);
  std::vector<std::string> all(std::istream_iterator<std::string>(stream), {});
  all.erase(all.begin(),
            std::ranges::find_if(all, [](const std::string& word) { return !std::regex_match(word, assignment); }));
  return all;
}

std::vector<Command> commands_in(const Page& page) {
  std::vector<Command> commands;
  for (const Code& code : page.code) {
    code.is_block ? add_block(code, commands) : add_span(code, commands);
  }
  return commands;
}

bool is_shown_as(std::string_view output, std::string_view shown) {
  constexpr std::string_view gap = "…";
  const std::size_t at = shown.find(gap);
  if (at == std::string_view::npos) {
    return output == shown;
  }
  if (!output.starts_with(shown.substr(0, at))) {
    return false;
  }
  std::string_view rest = shown.substr(at + gap.size());
  if ((at == 0 || shown[at - 1] == '\n') && rest.starts_with('\n')) {
    rest.remove_prefix(1);
  }
  for (std::size_t next = at; next <= output.size(); ++next) {
    if (is_shown_as(output.substr(next), rest)) {
      return true;
    }
  }
  return false;
}

}  // namespace npuscope::manual
