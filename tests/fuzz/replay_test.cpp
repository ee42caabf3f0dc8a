#include <gtest/gtest.h>

#include "base/error.h"
#include "base/files.h"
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
