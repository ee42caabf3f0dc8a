#include <gmock/gmock.h>

#include "passes/passes.h"
#include "support/graphs.h"

namespace npuscope::testing {
namespace {

using passes::fold_constants;
using ::testing::HasSubstr;

TEST(FoldConstants, ShapeArithmeticBecomesAConstant) {
  expect_rewrite(fold_constants(), R"(
    %x = input : i8[2,3,4] scale 1
    %shape = tfl.shape %x : i32[3]
    %axis = constant : i32[1] = [0]
    %count = tfl.reduce_prod %shape, %axis {keep_dims = true} : i32[1]
    %y = tfl.reshape %x, %count : i8[24] scale 1
    output %y)",
                 R"(
    %x = input : i8[2,3,4] scale 1
    %count = constant : i32[1] = [24]
    %y = tfl.reshape %x, %count : i8[24] scale 1
    output %y)");
}

TEST(FoldConstants, WhatNothingReadsGoesUnlessItHasEffects) {
  expect_rewrite(fold_constants(), R"(
    %x = input : f32[4]
    %a = tfl.add %x, %x : f32[4]
    %b = tfl.mul %a, %x : f32[4]
    %c = tfl.sub %b, %x : f32[4]
    %v = tfl.var_handle : resource[]
    tfl.assign_variable %v, %a
    output %x)",
                 R"(
    %x = input : f32[4]
    %a = tfl.add %x, %x : f32[4]
    %v = tfl.var_handle : resource[]
    tfl.assign_variable %v, %a
    output %x)");
}

TEST(FoldConstants, AMuchLargerResultIsLeft) {
  EXPECT_THAT(declined_by(fold_constants(), R"(
    %x = input : f32[1000]
    %shape = constant : i32[1] = [1000]
    %one = constant : f32[] = [1]
    %ones = tfl.fill %shape, %one : f32[1000]
    %y = tfl.add %x, %ones : f32[1000]
    output %y)"),
              HasSubstr("4000 bytes of flash in place of 8"));
}

TEST(FoldConstants, AnOutputOfTheModelIsLeft) {
  EXPECT_THAT(declined_by(fold_constants(), R"(
    %x = input : f32[4]
    %y = tfl.shape %x : i32[1]
    output %y)"),
              HasSubstr("output of the model"));
}

TEST(FoldConstants, AnOperatorWithoutAResultIsLeft) {
  EXPECT_THAT(declined_by(fold_constants(), R"(
    %x = input : i32[1]
    %zero = constant : i32[1] = [0]
    %q = tfl.div %zero, %zero : i32[1]
    %y = tfl.add %x, %q : i32[1]
    output %y)"),
              HasSubstr("divides by zero"));
}

}  // namespace
}  // namespace npuscope::testing
