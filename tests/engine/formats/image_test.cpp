#include "formats/image.h"

#include <gmock/gmock.h>

#include "support/graphs.h"

namespace npuscope::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;

// A binary PPM of two rows, in each of which a red pixel lies left of a blue one.
Bytes red_and_blue() {
  constexpr std::string_view header = "P6 2 2 255\n";
  Bytes file(header.begin(), header.end());
  for (int row = 0; row < 2; ++row) {
    file.insert(file.end(), {255, 0, 0, 0, 0, 255});
  }
  return file;
}

std::vector<float> read_as(const TensorType& type, std::string& how, const Bytes& file = red_and_blue()) {
  return image::read(file, {.type = type}, how).as<float>();
}

TEST(Image, TakesItsLayoutAndRangeFromTheInput) {
  std::string how;
  EXPECT_THAT(read_as({DataType::i8, {1, 2, 2, 3}, Quantization::of(1 / 128.0F, 0)}, how),
              ElementsAre(1, -1, -1, -1, -1, 1, 1, -1, -1, -1, -1, 1));
  EXPECT_EQ(how, "2×2, RGB, NHWC, black as -1 and white as 1");
  EXPECT_THAT(read_as({DataType::u8, {1, 3, 2, 2}, Quantization::of(1 / 255.0F, 0)}, how),
              ElementsAre(1, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 1));
  EXPECT_EQ(how, "2×2, RGB, NCHW, black as 0 and white as 1");
  EXPECT_THAT(read_as({DataType::i8, {1, 2, 2, 3}, Quantization::of(0.01866F, -14)}, how)[0], FloatNear(2.249F, 1e-3F));
  EXPECT_THAT(how, HasSubstr("ImageNet"));
}

TEST(Image, IsStretchedAndMadeGrey) {
  std::string how;
  // Red has a luminance of 0.30 and blue one of 0.11.
  EXPECT_THAT(read_as({DataType::f32, {1, 4, 1, 1}}, how), Each(FloatNear(0.205F, 0.01F)));
  EXPECT_THAT(how, HasSubstr("2×2 stretched to 1×4, grey"));
}

TEST(Image, SaysWhyItCannotBeUsed) {
  std::string how;
  EXPECT_THAT(error_of([&] { read_as({DataType::i8, {1, 257}}, how); }), HasSubstr("does not have the shape of one"));
  EXPECT_THAT(error_of([&] { read_as({DataType::i8, {1, 2, 2, 3}}, how, {1, 2, 3}); }), HasSubstr("is not a PNG"));
}

}  // namespace
}  // namespace npuscope::testing
