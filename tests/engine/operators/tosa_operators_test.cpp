#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "analysis/model_tables.h"
#include "operators/registry.h"
#include "support/graphs.h"

// The rules of TOSA 1.0. The peer tests hold ordinary values to the reference model.
namespace npuscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

using Inputs = std::vector<std::vector<double>>;

constexpr double lowest = -0x1p31;
constexpr double highest = 0x1p31 - 1;

std::string binary(std::string_view line, std::string_view type = "i32") {
  return fmt::format("%a = input : {1}[2]\n%b = input : {1}[2]\n%y = tosa.{0} : {1}[2]\noutput %y", line, type);
}

std::string fault(const std::string& text, const Inputs& inputs = {}) {
  return error_of([&] { run_text(text, inputs); });
}

TEST(TosaOperators, DivisionChecksItsResultAndItsDivisor) {
  const std::string text = binary("intdiv %a, %b");
  EXPECT_THAT(run_text(text, {{lowest, -7}, {1, 2}}), ElementsAre(lowest, -3));
  EXPECT_THAT(fault(text, {{1, lowest}, {1, -1}}),
              AllOf(HasSubstr("tosa.intdiv"), HasSubstr("element [1]: -2147483648 / -1 is 2147483648")));
  EXPECT_THAT(fault(text, {{5, 1}, {0, 1}}), HasSubstr("element [0]: it divides 5 by zero"));
}

TEST(TosaOperators, SumsAndDifferencesReportOverflow) {
  EXPECT_THAT(run_text(binary("add %a, %b"), {{highest - 1, lowest + 1}, {1, -1}}), ElementsAre(highest, lowest));
  EXPECT_THAT(fault(binary("add %a, %b"), {{0, highest}, {0, 1}}), HasSubstr("[1]: 2147483647 + 1 is 2147483648"));
  EXPECT_THAT(fault(binary("sub %a, %b"), {{lowest, 0}, {1, 0}}), HasSubstr("[0]: -2147483648 - 1 is -2147483649"));
}

TEST(TosaOperators, EveryShiftChecksItsAmount) {
  for (const std::string name : {"logical_left_shift", "logical_right_shift", "arithmetic_right_shift"}) {
    for (const int bits : {8, 16, 32}) {
      const std::string text = binary(name + " %a, %b", fmt::format("i{}", bits));
      EXPECT_THAT(fault(text, {{3, 3}, {bits - 1.0, bits + 0.0}}),
                  HasSubstr(fmt::format("[1]: it shifts 3 by {}", bits)));
      EXPECT_THAT(fault(text, {{3, 3}, {0, -1}}), HasSubstr("[1]: it shifts 3 by -1"));
    }
  }
}

TEST(TosaOperators, BroadcastingRefusesUnequalSizesAndRanks) {
  const auto adding = [](std::string_view shape) {
    return fmt::format("%a = input : i32[2,2]\n%b = input : i32{}\n%y = tosa.add %a, %b : i32[2,2]\noutput %y", shape);
  };
  EXPECT_THAT(run_text(adding("[]"), {{1, 2, 3, 4}, {10}}), ElementsAre(11, 12, 13, 14));
  EXPECT_THAT(fault(adding("[2,3]")), HasSubstr("[2,2] and [2,3] do not broadcast"));
  EXPECT_THAT(fault(adding("[2]")), HasSubstr("differ in rank"));
}

TEST(TosaOperators, OnlyAShiftedProductOverflows) {
  const auto shifted_by = [](int shift) {
    return fmt::format("%s = constant : i8[1] = [{}]\n{}", shift, binary("mul %a, %b, %s"));
  };
  EXPECT_THAT(run_text(shifted_by(0), {{65536, highest}, {65537, 2}}), ElementsAre(65536, -2));
  EXPECT_THAT(run_text(shifted_by(63), {{lowest, lowest}, {lowest, highest}}), ElementsAre(1, 0));
  EXPECT_THAT(fault(shifted_by(31), {{0, lowest}, {0, lowest}}), HasSubstr("by 31 is 2147483648, which overflows"));
  EXPECT_THAT(fault(shifted_by(64), {{0, 0}, {0, 0}}), HasSubstr("the shift 64 lies outside 0 to 63"));
}

TEST(TosaOperators, FloatsFollowTheNanModeAndPowersHaveADomain) {
  const Inputs inputs{{std::nan(""), 1}, {2, 3}};
  EXPECT_THAT(run_text(binary("maximum %a, %b", "f32"), inputs), ElementsAre(IsNan(), 3));
  EXPECT_THAT(run_text(binary("minimum %a, %b {nan_mode = ignore}", "f32"), inputs), ElementsAre(2, 1));
  EXPECT_THAT(fault(binary("pow %a, %b", "f32"), {{1, -2}, {1, 2}}), HasSubstr("-2 to the power of 2"));
}

TEST(TosaOperators, RescaleChecksItsShiftAndItsInput) {
  const auto shifted_by = [](int shift) {
    return fmt::format(
        "%m = constant : i32[1] = [1073741824]\n%s = constant : i8[1] = [{}]\n%z = constant : i32[1] = [0]\n{}", shift,
        binary("rescale %a, %m, %s, %z, %z"));
  };
  EXPECT_THAT(run_text(shifted_by(10), {{511, -512}, {0, 0}}), ElementsAre(511 << 20, -0x1p29));
  EXPECT_THAT(fault(shifted_by(10), {{0, 512}, {0, 0}}), HasSubstr("element [1]: 512 does not fit 10 bits"));
  EXPECT_THAT(fault(shifted_by(63), {{0, 0}, {0, 0}}), HasSubstr("the shift 63 lies outside 2 to 62"));
}

TEST(TosaOperators, AccumulatorsHold48Bits) {
  const std::string text = R"(
    %x = input : i16[1,1,1,1]
    %w = constant : i8[1,1,1,1] = [2]
    %b = constant : i48[1] = [140737488355325]
    %xz = constant : i16[1] = [0]
    %wz = constant : i8[1] = [0]
    %y = tosa.conv2d %x, %w, %b, %xz, %wz {pad = [0,0,0,0], stride = [1,1], dilation = [1,1], acc_type = i48} : i48[1,1,1,1]
    output %y)";
  EXPECT_THAT(run_text(text, {{1}}), ElementsAre(0x1p47 - 1));
  EXPECT_THAT(fault(text, {{2}}), HasSubstr("[0,0,0,0]: the sum 4 plus the bias 140737488355325 overflows i48"));
}

TEST(TosaOperators, IndicesStayInRangeAndScatterDoesNotRepeatThem) {
  const std::string text = R"(
    %v = constant : i8[1,3,1] = [1,2,3]
    %u = constant : i8[1,2,1] = [8,9]
    %i = input : i32[1,2]
    %y = tosa.scatter %v, %i, %u : i8[1,3,1]
    output %y)";
  EXPECT_THAT(run_text(text, {{2, 0}}), ElementsAre(9, 2, 8));
  EXPECT_THAT(fault(text, {{0, 3}}), HasSubstr("element [0,1] of the indices is 3, outside 0 to 2"));
  EXPECT_THAT(fault(text, {{1, 1}}), HasSubstr("repeats the index 1"));
}

TEST(TosaOperators, AWindowMustEndWithItsInput) {
  EXPECT_THAT(fault(R"(%x = input : i8[1,5,4,1]
                       %y = tosa.max_pool2d %x {kernel = [2,2], stride = [2,2], pad = [0,0,0,0]} : i8[1,2,2,1]
                       output %y)"),
              HasSubstr("steps of 2 leave 1 of the padded input's height unread"));
}

TEST(TosaOperators, EveryOperatorRefusesMissingOperands) {
  for (const Operator& op : all_operators()) {
    if (op.family() == "tosa" && op.name() != "tosa.opaque") {
      EXPECT_THAT(fault(fmt::format("%y = {} : i32[1]\noutput %y", op.name())), HasSubstr("input")) << op.name();
    }
  }
}

TEST(TosaOperators, ATableIsListedAndItsSlopeIsChecked) {
  std::string samples = "-32768";
  for (int i = 0; i < 512; ++i) {
    samples += ",2";
  }
  const std::string text = fmt::format(
      "%x = input : i16[1]\n%t = constant : i16[513] = [{}]\n%y = tosa.table %x, %t : i32[1]\noutput %y", samples);
  EXPECT_THAT(run_text(text, {{32767}}), ElementsAre(256));
  EXPECT_THAT(run_text(text, {{-32768}}), ElementsAre(-32768 * 128));
  EXPECT_THAT(fault(text, {{-32700}}), HasSubstr("-32700 lies between the entries -32768 and 2"));
  const Session session = session_of(text);
  const std::vector<ModelTable> tables = model_tables(session.stages());
  ASSERT_EQ(tables.size(), 1U);
  EXPECT_EQ(tables.front().levels, 129);
}

}  // namespace
}  // namespace npuscope::testing
