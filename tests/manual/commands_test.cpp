// Runs every command that the manual shows.

#include "commands.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <regex>
#include <set>

#include "help.h"
#include "scratch.h"

namespace npuscope::manual {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct NotRun {
  std::string_view start;
  std::string_view reason;
  std::string_view evidence;  // a command whose output, in the checkout, has each of the flags that are shown
};

constexpr auto not_run = std::to_array<NotRun>({
    {"./dev", "it installs packages, builds, and runs this test", "./dev --help"},
    {".ci/run", "it runs this test", "cat .ci/run"},
    {"sudo apt install ./build/packages/", "it changes the system; tests/packages unpacks the same file",
     "grep 'cpack.*build/packages' scripts/package"},
    {"cmake -B", "it builds for minutes; tests/packages builds without Qt", "cmake --help; cat CMakeLists.txt"},
    {"cmake --install", "it writes to the build tree; tests/packages runs it", "cmake --install 2>&1"},
    {"scripts/screenshots", "it rewrites the checkout's pictures; the tour opens the same views",
     "cat scripts/screenshots"},
    {"build/bin/graph_benchmark", "it times 20,000 operations for a minute",
     "grep 'add_executable(graph_benchmark' tests/benchmarks/graph/CMakeLists.txt"},
    {"build/venv/bin/python", "it needs the peers or the corpus, and takes minutes", "cat \"$2\""},
});

// Any other is refused, so that no line in a page can reach outside the scratch folder by accident.
bool may_run(const std::string& program) {
  static const std::regex known(R"((build/bin/)?(npuscope(-cli)?|update_manual|window_benchmark)|cc|cd|cp|export|head|)"
                                "mkdir|printf|sed|tail");
  return std::regex_match(program, known);
}

bool is_window(const std::string& program) { return program == "npuscope" || program == "build/bin/npuscope"; }

bool needs_window(const Command& command) {
  const std::string program = command.words().at(0);
  return is_window(program) || program.ends_with("window_benchmark") ||
         command.text.find("--to svg") != std::string::npos;
}

const NotRun* listing_of(const Command& command) {
  const std::string line = fmt::format("{}", fmt::join(command.words(), " "));
  const auto* const found =
      std::ranges::find_if(not_run, [&](const NotRun& entry) { return line.starts_with(entry.start); });
  return found == not_run.end() ? nullptr : found;
}

// Each of these gives what is wrong, or nothing.

std::string unknown_flag(const Command& command, const Flags& known) {
  for (const std::string& flag : flags_in(command.text)) {
    if (!has_flag(known, flag)) {
      return "there is no flag " + flag;
    }
  }
  return "";
}

std::string check_listed(const Command& command, const NotRun& entry, Scratch& scratch) {
  const std::vector<std::string> words = command.words();
  const std::string second = words.size() > 1 ? words[1] : "";
  const std::string evidence =
      scratch.run(fmt::format("(cd \"$checkout\"; set -- '{}' '{}'; {})", words[0], second, entry.evidence)).output;
  if (evidence.empty()) {
    return fmt::format("it is not run, since {}; but `{}` does not find it", entry.reason, entry.evidence);
  }
  if (words[0] == "./dev" && !second.empty() && std::islower(second[0]) != 0 &&
      !std::regex_search(evidence, std::regex("\n  " + second + " "))) {
    return "./dev has no command " + second;
  }
  // A project's own options to CMake are shown as -DNAME, and declared as option(NAME.
  Flags known = flags_in(std::regex_replace(evidence, std::regex(R"(option\()"), " -D"));
  known.insert({"-DCMAKE_*", "--help"});
  return unknown_flag(command, known);
}

std::string check_synopsis(const Command& command) {
  const std::vector<std::string> words = command.words();
  if (is_window(words[0])) {
    return unknown_flag(command, help().window);
  }
  if (!words[0].ends_with("npuscope-cli")) {
    return "give it real arguments in place of its placeholders, so that it can be run";
  }
  if (const auto found = help().commands.find(words.at(1)); found != help().commands.end()) {
    return unknown_flag(command, found->second);
  }
  if (std::islower(words[1][0]) != 0 && words[1].find('.') == std::string::npos) {
    return "there is no command " + words[1];
  }
  return unknown_flag(command, words[1] == "COMMAND" ? help().all : help().in_place_of_vela);
}

std::string check_by_running(const Command& command, const std::string& line, Scratch& scratch) {
  const Outcome outcome = scratch.run(line);
  if (outcome.status != command.status) {
    return fmt::format("the status is {}, not {}\n{}{}", outcome.status, command.status, outcome.output,
                       outcome.errors);
  }
  if (!command.output.empty() && !is_shown_as(outcome.output, command.output)) {
    return "it prints something else:\n" + outcome.output;
  }
  return "";
}

std::string check(const Command& command, Scratch& scratch) {
  if (command.kind == Command::Kind::graph_text) {
    scratch.write("shown.txt", command.text);
    return check_by_running(command, "npuscope-cli print shown.txt", scratch);
  }
  if (command.words().empty()) {
    return "it sets a variable for no command";
  }
  if (const NotRun* entry = listing_of(command)) {
    return check_listed(command, *entry, scratch);
  }
  if (!has_window && needs_window(command)) {
    return "";
  }
  if (command.kind == Command::Kind::synopsis) {
    return check_synopsis(command);
  }
  const std::string program = command.words()[0];
  if (!may_run(program)) {
    return "it is neither run nor listed: see may_run and not_run in tests/manual/commands_test.cpp. If it is no "
           "command, fence it with its language, such as ```text";
  }
  // The window would wait for its user. With this flag, it exits once its view is complete.
  const bool would_wait = is_window(program) && !flags_in(command.text).contains("--screenshot");
  return check_by_running(command, command.text + (would_wait ? " --screenshot shown.png" : ""), scratch);
}

std::vector<std::string> faults_in(const Page& page) {
  Scratch scratch;
  scratch.stock();
  std::vector<std::string> faults;
  for (const Command& command : commands_in(page)) {
    if (const std::string fault = check(command, scratch); !fault.empty()) {
      faults.push_back(fmt::format("{}:{}: {}: {}", page.path.string(), command.line, command.text, fault));
    }
  }
  return faults;
}

TEST(Commands, EachDoesWhatItsPageShows) {
  for (const Page& page : all_pages()) {
    for (const std::string& fault : faults_in(page)) {
      ADD_FAILURE() << fault;
    }
  }
}

TEST(Commands, ThoseListedAsNotRunAreStillShown) {
  std::set<const NotRun*> used;
  for (const Page& page : all_pages()) {
    for (const Command& command : commands_in(page)) {
      used.insert(listing_of(command));
    }
  }
  for (const NotRun& entry : not_run) {
    EXPECT_TRUE(used.contains(&entry)) << entry.start;
  }
}

TEST(Commands, AWrongPageIsCaught) {
  const Page page = parse_page("wrong.md", R"(
    npuscope-cli info absent.tflite
    npuscope-cli info model.tflite  # status 1
    npuscope-cli info absent.tflite | tail -n 1
    frobnicate model.tflite
    ./dev frobnicate
    ./dev test --frobnicate
    build/venv/bin/python tests/absent.py
    cmake -B build -DNPUSCOPE_FROBNICATE=ON

In a line, `npuscope-cli passes --frobnicate`, `npuscope-cli frobnicate FILE`, `info FILE --expose TENSOR`,
`npuscope-cli sweep --to html` and `scripts/frobnicate`.

    $ npuscope-cli info model.tflite
    …
    15 of 14 operators on the NPU…

Text:

    %y = tfl.frobnicate %x
)");
  EXPECT_THAT(faults_in(page),
              ElementsAre(HasSubstr("wrong.md:2: npuscope-cli info absent.tflite: the status is 2, not 0"),
                          HasSubstr("the status is 0, not 1"), HasSubstr("the status is 2"),
                          HasSubstr("neither run nor listed"), HasSubstr("no command frobnicate"),
                          HasSubstr("no flag --frobnicate"), HasSubstr("does not find it"),
                          HasSubstr("no flag -DNPUSCOPE_FROBNICATE"), HasSubstr("the status is 2"),
                          HasSubstr("no command frobnicate"), HasSubstr("no flag --expose"), HasSubstr("no flag --to"),
                          HasSubstr("neither run nor listed"), HasSubstr("prints something else"),
                          HasSubstr("the status is 2")));
}

TEST(Commands, NamesAndOtherLanguagesAreNone) {
  EXPECT_THAT(commands_in(parse_page("", "`npuscope`, `run`, `build/bin/npuscope-cli`\n\n```c\nint x;\n```\n")),
              IsEmpty());
}

}  // namespace
}  // namespace npuscope::manual
