#include "analysis/runtime_defects.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "formats/text/graph_text.h"

namespace npuscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(RuntimeDefects, PaddingOfSpaceToBatchMattersOnlyWithAZeroPoint) {
  constexpr std::string_view graph = R"(
    %x = input : i8[1,5,1] scale 1 zero {0}
    %block = constant : i32[1] = [2]
    %pads = constant : i32[1,2] = [1,0]
    %y = tfl.space_to_batch_nd %x, %block, %pads : i8[2,3,1] scale 1 zero {0}
    output %y)";
  EXPECT_THAT(runtime_defects(text::parse(fmt::format(graph, -7))), ElementsAre(HasSubstr("never sets")));
  EXPECT_THAT(runtime_defects(text::parse(fmt::format(graph, 0))), IsEmpty());
}

TEST(RuntimeDefects, OnlyAQuantisedDivisionOverflowsItsShift) {
  constexpr std::string_view graph = "%x = input : {}\n%y = tfl.div %x, %x\noutput %y";
  EXPECT_THAT(runtime_defects(text::parse(fmt::format(graph, "i8[2] scale 1"))), ElementsAre(HasSubstr("31 bits")));
  EXPECT_THAT(runtime_defects(text::parse(fmt::format(graph, "f32[2]"))), IsEmpty());
}

TEST(RuntimeDefects, APlannedVariableIsExposedToLaterOperators) {
  EXPECT_THAT(runtime_defects(text::parse(R"(
    %h = unwritten : f32[4] variable at 0
    %a = tfl.add %h, %h : f32[4] at 16
    %y = tfl.add_n %a, %a : f32[4] at 32
    output %y)")),
              ElementsAre(HasSubstr("the variable 'h' lies in the planned arena")));
}

}  // namespace
}  // namespace npuscope
