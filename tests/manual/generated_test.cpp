#include "generated.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/error.h"
#include "page.h"

namespace npuscope::manual {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TEST(Generated, ThePassesAndOperatorsAreCurrent) {
  for (const Page& page : all_pages()) {
    EXPECT_TRUE(regenerated(page.text) == page.text)
        << page.path << " is out of date. In " NPUSCOPE_SOURCE ", run: " NPUSCOPE_BUILD "/bin/update_manual docs";
  }
}

TEST(Generated, EachPartIsInOnePage) {
  for (const std::string& marker : generated_markers()) {
    const auto has_it = [&](const Page& page) { return page.text.find(marker) != std::string::npos; };
    EXPECT_EQ(std::ranges::count_if(all_pages(), has_it), 1) << marker;
  }
}

TEST(Generated, OnlyTheMarkedPartIsRewritten) {
  EXPECT_THAT(regenerated("Before\n<!-- generated: ethos-u passes -->\nstale\n<!-- end -->\nAfter\n"),
              AllOf(StartsWith("Before\n"), HasSubstr("| `emit` |"), Not(HasSubstr("stale")), EndsWith("\nAfter\n")));
  EXPECT_THROW(regenerated("<!-- generated: nothing -->\n<!-- end -->\n"), InputError);
  EXPECT_THROW(regenerated("<!-- generated: limits -->\n"), InputError);
}

}  // namespace
}  // namespace npuscope::manual
