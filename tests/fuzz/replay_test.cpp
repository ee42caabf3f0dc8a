#include <gtest/gtest.h>

#include <regex>

#include "base/error.h"
#include "base/files.h"
#include "formats/text/graph_text.h"
#include "fuzz/exercise.h"
#include "fuzz/samples.h"
#include "fuzz/seeds.h"
#include "fuzz/targets.h"

namespace npuscope::fuzz {
namespace {

bool goes_through(const Target& target, ByteView input) {
  try {
    target.take(input);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// Each once caused a crash, a hang, undefined behaviour or a wrong answer. Now it is refused, or goes through.
TEST(Fuzz, FindingsStayMended) {
  int replayed = 0;
  for (const Target& target : targets()) {
    std::error_code none_yet;
    for (const auto& entry :
         std::filesystem::directory_iterator(NPUSCOPE_FINDINGS / std::filesystem::path(target.name), none_yet)) {
      EXPECT_NO_THROW(goes_through(target, read_file(entry.path()))) << entry.path();
      ++replayed;
    }
  }
  EXPECT_GT(replayed, 0);
}

// A fuzzer seldom empties the same axis of every tensor at once.
TEST(Fuzz, NoOperatorTripsOverAnEmptyAxis) {
  int opened = 0;
  for (const Module& module : sample_modules()) {
    const std::string whole = text::print(module);
    for (int axis = 0; axis < 4; ++axis) {
      const std::regex size(fmt::format(R"((%\w+ = (?!constant).*: \w+\[(?:\d+,){{{}}})\d+)", axis));
      const std::string emptied = std::regex_replace(whole, size, "$010");
      if (emptied == whole) {
        continue;
      }
      for (const Options& options : {option_sets().front(), option_sets().back()}) {
        try {
          exercise(Session("emptied", Bytes(emptied.begin(), emptied.end()), options));
          ++opened;
        } catch (const InputError&) {
          continue;
        } catch (const std::exception& error) {
          ADD_FAILURE() << error.what() << "\n" << emptied;
        }
      }
    }
  }
  EXPECT_GT(opened, 100);
}

// A fuzzer whose seeds are all turned away at the door would find nothing, and say that all is well.
TEST(Fuzz, EveryTargetHasSeedsThatGoAllTheWay) {
  std::vector<Module> modules = sample_modules();
  modules.resize(3);
  const Seeds seeds = seeds_from(modules);
  for (const Target& target : targets()) {
    const std::set<Bytes>& own = seeds.at(std::string(target.name));
    EXPECT_GT(std::ranges::count_if(own, [&](const Bytes& seed) { return goes_through(target, seed); }), 0)
        << target.name;
  }
}

}  // namespace
}  // namespace npuscope::fuzz
