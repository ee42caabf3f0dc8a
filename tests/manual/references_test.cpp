// Holds the manual's links and flags to what exists.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "help.h"
#include "page.h"
#include "scratch.h"

namespace npuscope::manual {
namespace {

namespace fs = std::filesystem;

fs::path target_of(const Page& page, const std::string& link) {
  const std::string file = link.substr(0, link.find('#'));
  return file.empty() ? page.path : (page.path.parent_path() / file).lexically_normal();
}

Flags flags_shown() {
  Flags flags;
  for (const Page& page : all_pages()) {
    for (const Code& code : page.code) {
      flags.merge(flags_in(code.text));
    }
  }
  return flags;
}

TEST(References, LinksAndAnchorsResolve) {
  for (const Page& page : all_pages()) {
    for (const std::string& link : page.links) {
      if (link.starts_with("https://")) {
        continue;
      }
      const fs::path path = target_of(page, link);
      EXPECT_TRUE(fs::exists(NPUSCOPE_SOURCE / path)) << page.path << " links to " << link;
      if (const std::size_t mark = link.find('#'); mark != std::string::npos) {
        const auto target = std::ranges::find(all_pages(), path, &Page::path);
        EXPECT_TRUE(target != all_pages().end() && target->anchors.contains(link.substr(mark + 1)))
            << page.path << " links to " << link;
      }
    }
  }
}

TEST(References, TheReadmeListsEachPageAndEachPictureIsShown) {
  std::set<fs::path> listed;
  std::set<fs::path> linked;
  for (const Page& page : all_pages()) {
    for (const std::string& link : page.links) {
      linked.insert(target_of(page, link));
      if (page.path == "README.md") {
        listed.insert(target_of(page, link));
      }
    }
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(NPUSCOPE_SOURCE "/docs")) {
    const fs::path path = entry.path().lexically_relative(NPUSCOPE_SOURCE);
    EXPECT_TRUE(path.extension() != ".md" || listed.contains(path)) << path;
    EXPECT_TRUE(path.extension() != ".png" || linked.contains(path)) << path;
  }
}

TEST(References, EachPageThatTheCodeNamesExists) {
  const Outcome found =
      Scratch().run(R"(cd "$checkout" && grep -rIoE 'docs/[a-z-]+\.md' app engine packaging plugins scripts tests)");
  ASSERT_EQ(found.status, 0) << found.errors;
  std::istringstream lines(found.output);
  for (std::string line; std::getline(lines, line);) {
    EXPECT_TRUE(fs::exists(NPUSCOPE_SOURCE / fs::path(line.substr(line.rfind(':') + 1)))) << line;
  }
}

TEST(References, EachFlagAndCommandOfTheHelpIsInTheManual) {
  const Flags shown = flags_shown();
  for (const std::string& flag : help().all) {
    EXPECT_TRUE(has_flag(shown, flag)) << flag;
  }
  const std::string reference = text_in(NPUSCOPE_SOURCE "/docs/command-line.md");
  for (const auto& [command, flags] : help().commands) {
    EXPECT_NE(reference.find("\n| `" + command), std::string::npos) << command;
  }
}

TEST(References, EachFlagThatStandsAloneExists) {
  if (!has_window) {
    GTEST_SKIP() << "the window's flags are not known without it";
  }
  Flags known = flags_in(Scratch().run(R"(cd "$checkout" && cat dev scripts/*)").output);
  known.insert(help().all.begin(), help().all.end());
  for (const Page& page : all_pages()) {
    for (const Code& code : page.code) {
      for (const std::string& flag : code.text.starts_with("--") ? flags_in(code.text) : Flags{}) {
        EXPECT_TRUE(has_flag(known, flag)) << page.path << ":" << code.line << ": " << flag;
      }
    }
  }
}

}  // namespace
}  // namespace npuscope::manual
