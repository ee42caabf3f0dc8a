#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/graphs.h"

// The expected values are TFLite Micro's, or LiteRT's where a test says so.
namespace npuscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<double> on_two_rows(std::string_view lines) {
  return run_text(fmt::format("%x = input : i8[2,4] scale 0.05 zero -7\n{}\noutput %y", lines),
                  {{-128, -20, 35, 40, 5, 5, 6, 127}});
}

TEST(CpuOperators, LogSoftmax) {
  EXPECT_THAT(on_two_rows("%y = tfl.log_softmax %x : i8[2,4] scale 0.0625 zero 127"),
              ElementsAre(-17, 69, 113, 117, 29, 29, 30, 127));
}

TEST(CpuOperators, L2Normalization) {
  EXPECT_THAT(on_two_rows("%y = tfl.l2_normalization %x : i8[2,4] scale 0.0078125"),
              ElementsAre(-113, -12, 39, 44, 11, 11, 12, 126));
}

TEST(CpuOperators, QuantizedDivisionBroadcasts) {
  EXPECT_THAT(on_two_rows(R"(%d = constant : i8[4] scale 0.02 zero 20 = [-100,3,50,127]
                             %y = tfl.div %x, %d : i8[2,4] scale 0.03 zero 3)"),
              ElementsAre(87, 67, 120, 40, -5, -56, 39, 107));
}

TEST(CpuOperators, AddNRemovesOneZeroPointTooMany) {
  EXPECT_THAT(on_two_rows("%y = tfl.add_n %x, %x : i8[2,4] scale 0.11 zero 4"),
              ElementsAre(-103, -5, 45, 50, 18, 18, 19, 127));
}

TEST(CpuOperators, CloseQuantizedValuesCompareEqual) {
  EXPECT_THAT(run_text(R"(
    %x = input : i8[6] scale 0.001
    %three = constant : i8[1] scale 0.001 = [3]
    %y = tfl.less %x, %three : bool[6]
    output %y)",
                       {{0, 1, 2, 3, 4, 5}}),
              ElementsAre(1, 1, 0, 0, 0, 0));
}

TEST(CpuOperators, FloorModTakesTheDivisorsSignAsInLiteRt) {
  EXPECT_THAT(run_text(R"(
    %a = input : i32[4]
    %b = input : i32[4]
    %y = tfl.floor_mod %a, %b : i32[4]
    output %y)",
                       {{7, -7, 7, -7}, {3, 3, -3, -3}}),
              ElementsAre(1, 2, -2, -1));
}

constexpr std::string_view batched_gather = R"(
    %x = input : f32[2,3]
    %indices = input : i32[2,2]
    %y = tfl.gather %x, %indices {axis = 1, batch_dims = 1} : f32[2,2]
    output %y)";

TEST(CpuOperators, GatherPairsBatches) {
  EXPECT_THAT(run_text(batched_gather, {{0, 1, 2, 3, 4, 5}, {2, 0, 1, 1}}), ElementsAre(2, 0, 4, 4));
}

TEST(CpuOperators, GatherRefusesAnIndexOutOfRange) {
  EXPECT_THAT(error_of([] { run_text(batched_gather, {{0, 1, 2, 3, 4, 5}, {3, 0, 1, 1}}); }),
              HasSubstr("the index 3 lies outside an axis of 3"));
}

TEST(CpuOperators, DepthToSpace) {
  EXPECT_THAT(run_text(R"(
    %x = input : i8[1,1,2,4] scale 1
    %y = tfl.depth_to_space %x {block_size = 2} : i8[1,2,4,1] scale 1
    output %y)",
                       {{0, 1, 2, 3, 4, 5, 6, 7}}),
              ElementsAre(0, 1, 4, 5, 2, 3, 6, 7));
}

TEST(CpuOperators, SpaceToBatchPadsWithTheZeroPointAsInLiteRt) {
  EXPECT_THAT(run_text(R"(
    %x = input : i8[1,5,1] scale 1 zero -7
    %block = constant : i32[1] = [2]
    %pads = constant : i32[1,2] = [1,0]
    %y = tfl.space_to_batch_nd %x, %block, %pads : i8[2,3,1] scale 1 zero -7
    output %y)",
                       {{1, 2, 3, 4, 5}}),
              ElementsAre(-7, 2, 4, 1, 3, 5));
}

}  // namespace
}  // namespace npuscope::testing
