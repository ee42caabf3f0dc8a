#include <gmock/gmock.h>

#include "passes/passes.h"
#include "support/graphs.h"

namespace npuscope::passes {
namespace {

using testing::declined_by;
using testing::expect_rewrite;
using ::testing::HasSubstr;

TEST(FuseActivations, RangesThatDoNotMeetGiveTheNearerBound) {
  expect_rewrite(fuse_activations(), R"(
    %x = input : i8[1,4,4,16]
    %a = npu.abs %x {output_zero = -30, clamp = [-20,-5]}
    %y = npu.average_pool %a {clamp = [0,6]}
    output %y)",
                 R"(
    %x = input : i8[1,4,4,16]
    %y = npu.abs %x {output_zero = -30, clamp = [0,0]}
    output %y)");
}

TEST(FuseActivations, LeavesAValueThatIsNeededElsewhere) {
  EXPECT_THAT(declined_by(fuse_activations(), R"(
    %x = input : i8[1,4,4,16]
    %a = npu.abs %x
    %y = npu.average_pool %a {clamp = [0,6]}
    output %y, %a)"),
              HasSubstr("'a' is also needed"));
}

TEST(FoldPad, PaddingWithTheZeroPointBecomesHardwarePadding) {
  expect_rewrite(fold_pad(), R"(
    %x = input : i8[1,4,4,1]
    %w = constant : i8[1,2,2,1] = [1,-1,2,1]
    %p = view.pad %x {before = [0,1,0,0], after = [0,0,1,0], value = 5}
    %y = npu.depthwise %p, %w {kernel = [2,2], input_zero = 5}
    output %y)",
                 R"(
    %x = input : i8[1,4,4,1]
    %w = constant : i8[1,2,2,1] = [1,-1,2,1]
    %y = npu.depthwise %x, %w {kernel = [2,2], pad = [1,0,0,1], input_zero = 5}
    output %y)");
}

TEST(FoldPad, AMaximumWouldMissThePaddedValue) {
  EXPECT_THAT(declined_by(fold_pad(), R"(
    %x = input : i8[1,4,4,1]
    %p = view.pad %x {before = [0,1,1,0], after = [0,1,1,0], value = 5}
    %y = npu.max_pool %p {kernel = [3,3]}
    output %y)"),
              HasSubstr("it pads with 5, and the hardware's padding acts as -128"));
}

TEST(FoldStride, AnOddPadMovesIntoTheWeights) {
  expect_rewrite(fold_stride(), R"(
    %x = input : i8[1,1,8,1]
    %w = constant : i8[1,1,4,1] = [1,2,3,4]
    %y = npu.conv %x, %w {kernel = [1,4], stride = [1,2], pad = [0,1,0,1], multiplier = 1, shift = 3}
    output %y)",
                 R"(
    %x = input : i8[1,1,8,1]
    %f = view.reshape %x : i8[1,1,4,2]
    %w = constant : i8[1,1,3,2] = [0,1,2,3,4,0]
    %y = npu.conv %f, %w {kernel = [1,3], pad = [0,1,0,1], multiplier = 1, shift = 3}
    output %y)");
}

TEST(SpreadDilation, KeepsAsMuchAsTheHardwareHas) {
  expect_rewrite(spread_dilation(), R"(
    %x = input : i8[1,6,6,1]
    %w = constant : i8[1,2,2,1] = [1,2,3,4]
    %y = npu.conv %x, %w {kernel = [2,2], dilation = [4,3], multiplier = 1, shift = 3}
    output %y)",
                 R"(
    %x = input : i8[1,6,6,1]
    %w = constant : i8[1,3,4,1] = [1,0,0,2, 0,0,0,0, 3,0,0,4]
    %y = npu.conv %x, %w {kernel = [3,4], dilation = [2,1], multiplier = 1, shift = 3}
    output %y)");
}

TEST(DepthwiseToConvolution, OneInputChannelMakesAConvolution) {
  expect_rewrite(depthwise_to_convolution(), R"(
    %x = input : i8[1,3,3,1] scale 0.5
    %w = constant : i8[1,1,2,2] scale [0.1,0.2] axis 3 = [1,2,3,4]
    %y = tfl.depthwise_conv_2d %x, %w {depth_multiplier = 2}
    output %y)",
                 R"(
    %x = input : i8[1,3,3,1] scale 0.5
    %w = constant : i8[2,1,2,1] scale [0.1,0.2] = [1,3,2,4]
    %y = tfl.conv_2d %x, %w
    output %y)");
}

TEST(LowerPools, AnAverageIsASumAndAReciprocal) {
  expect_rewrite(lower_pools(), R"(
    %x = input : i8[1,3,3,4] scale 0.5 zero 9
    %y = tfl.average_pool_2d %x {padding = valid, width = 3, height = 3, stride_x = 7, stride_y = 7, activation = relu}
    output %y)",
                 R"(
    %x = input : i8[1,3,3,4] scale 0.5 zero 9
    %y = npu.average_pool %x {kernel = [3,3], multiplier = 3817748709, shift = 35, rounding = natural, clamp = [9,127]}
    output %y)");
}

TEST(MergeReshapes, TwoMakeOne) {
  expect_rewrite(merge_reshapes(), R"(
    %x = input : i8[2,6]
    %a = view.reshape %x : i8[12]
    %y = view.reshape %a : i8[3,4]
    output %y)",
                 R"(
    %x = input : i8[2,6]
    %y = view.reshape %x : i8[3,4]
    output %y)");
}

}  // namespace
}  // namespace npuscope::passes
