#include "numerics/multiplier.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/error.h"

namespace npuscope {
namespace {

TEST(Multiplier, KeepsThirtyOneBits) {
  EXPECT_EQ(Multiplier::of(1.0), (Multiplier{1U << 30, 30}));
  EXPECT_EQ(Multiplier::of(0.1), (Multiplier{1717986918, 34}));
  EXPECT_EQ(Multiplier::of(1 - 0x1p-40), (Multiplier{1U << 30, 30}));
  EXPECT_EQ(Multiplier::of(0x1p-33).value, 0U);
}

TEST(Multiplier, RefusesWhatNoRegisterHolds) {
  EXPECT_THROW(Multiplier::of(-1), InputError);
  EXPECT_THROW(Multiplier::of(NAN), InputError);
  EXPECT_THROW(Multiplier::of(0x1p31), InputError);
}

TEST(Multiplier, TheNpusDoubleRoundingIsGemmlowps) {
  std::mt19937 random(1);
  for (int i = 0; i < 100'000; ++i) {
    const Multiplier multiplier = Multiplier::of(std::exp2(std::uniform_real_distribution(-20.0, 4.0)(random)));
    const std::int32_t value = std::uniform_int_distribution(-(1 << 24), 1 << 24)(random) >> (i % 20);
    ASSERT_EQ(scale(value, multiplier, Rounding::twice), scale_as_tflite(value, multiplier)) << value;
  }
}

TEST(Multiplier, RoundingModesDifferAtNegativeTies) {
  const Multiplier quarter = Multiplier::of(0.25);
  EXPECT_EQ(scale(-6, quarter, Rounding::twice), -2);
  EXPECT_EQ(scale(-6, quarter, Rounding::natural), -1);
  EXPECT_EQ(scale(-7, quarter, Rounding::truncate), -1);
}

TEST(Multiplier, AReciprocalDividesWithTiesAwayFromZero) {
  for (const std::int64_t count : {1, 2, 3, 6, 49, 64, 125, 1000}) {
    for (std::int64_t sum = -128 * count; sum <= 255 * count; sum += 1 + count / 200) {
      ASSERT_EQ(scale(sum, Multiplier::reciprocal(count), Rounding::natural),
                std::llround(static_cast<double>(sum) / static_cast<double>(count)))
          << sum << " / " << count;
    }
  }
}

}  // namespace
}  // namespace npuscope
