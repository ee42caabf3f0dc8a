#include "numerics/softmax.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace npuscope {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

std::int64_t weighted_sum(const std::vector<std::int64_t>& table) {
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < table.size(); ++i) {
    sum += static_cast<std::int64_t>(i + 1) * table[i];
  }
  return sum;
}

// The figures are those of the two fixed tables that early versions of Vela had.
TEST(SoftmaxTable, AScaleOfOneGivesVelasFirstTable) {
  const std::vector<std::int64_t> table = softmax8_exp_table(1, 1);
  EXPECT_THAT(std::vector(table.end() - 3, table.end()), ElementsAre(0x1152aaf6, 0x2f16ad4c, 0x7fffffff));
  EXPECT_EQ(std::ranges::count(table, 0), 240);
  EXPECT_EQ(weighted_sum(table), 867723759262);
}

TEST(SoftmaxTable, AFinerScaleGivesVelasSecondTable) {
  const std::vector<std::int64_t> table = softmax8_exp_table(1, 0.05123165);
  EXPECT_EQ(table.front(), 0x11c9);
  EXPECT_EQ(weighted_sum(table), 10190002116723);
}

TEST(SoftmaxTable, BetaScalesTheInput) {
  EXPECT_EQ(softmax8_exp_table(2, 0.5), softmax8_exp_table(1, 1));
  EXPECT_NE(softmax8_exp_table(2, 1), softmax8_exp_table(1, 1));
}

TEST(SoftmaxTable, TheSixteenBitTablesHave513SamplesAndAreVelas) {
  const std::vector<std::int64_t>& exp = softmax16_exp_table();
  std::vector<std::int64_t> reciprocal = softmax16_reciprocal_table();
  ASSERT_EQ(exp.size(), 513);
  ASSERT_EQ(reciprocal.size(), 513);
  EXPECT_EQ(exp.back(), 0x7fff);
  EXPECT_EQ(weighted_sum({exp.begin(), exp.end() - 1}), 766369141);

  // TFLite Micro makes its table in float, and so rounds two samples the other way.
  ++reciprocal[160];
  --reciprocal[294];
  EXPECT_EQ(reciprocal.back(), 0x4000);
  EXPECT_EQ(weighted_sum({reciprocal.begin(), reciprocal.end() - 1}), 2643280845);
}

TEST(Softmax, EqualInputsShareTheWhole) {
  for (const auto& [length, steps] : {std::pair(1, 255), {2, 128}, {4, 64}, {256, 1}, {1000, 0}}) {
    std::vector<std::int32_t> row(length, 7);
    softmax8(row, softmax8_exp_table(1, 0.1), DataType::i8);
    EXPECT_THAT(row, Each(steps - 128)) << length;
  }
}

TEST(Softmax, ASumThatOverflowsIsReported) {
  std::vector<std::int32_t> row(4096);
  EXPECT_THROW(softmax8(row, softmax8_exp_table(1, 0.1), DataType::i8), ExecutionFault);
}

}  // namespace
}  // namespace npuscope
