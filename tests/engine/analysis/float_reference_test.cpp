#include "analysis/float_reference.h"

#include <gmock/gmock.h>

#include "formats/text/graph_text.h"

namespace npuscope {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;

std::vector<ArrayRef> frame_of(const Module& module, const std::vector<std::int32_t>& values) {
  const Tensor& input = *module.main().inputs.front();
  return {share(Array::of(input.element(), input.shape(), values))};
}

TEST(FloatReference, DequantisesWeightsByChannelAndTheBiasByTheirProduct) {
  const Module module = text::parse(R"(
    %x = input : i8[1,2] scale 0.5 zero 1
    %w = constant : i8[2,2] scale [0.25,0.125] = [1,2,3,-4]
    %b = constant : i32[2] = [8,-16]
    %y = tfl.fully_connected %x, %w, %b : i8[1,2] scale 1
    output %y)");
  // x is (1, 2), so y is 0.25 + 1 + 1 and 0.375 - 1 - 1.
  const auto frame = frame_of(module, {3, 5});
  EXPECT_THAT(FloatReference(module).run(frame).outputs[0]->as<float>(), ElementsAre(FloatEq(2.25), FloatEq(-1.625)));
  const FloatError error = errors_against_float(module, {frame, frame}).at(module.main().outputs[0]->id);
  EXPECT_DOUBLE_EQ(error.steps.largest, 0.375);
  EXPECT_DOUBLE_EQ(error.steps.rms(), std::sqrt((0.25 * 0.25 + 0.375 * 0.375) / 2));
  EXPECT_EQ(error.real.count, 4);
}

TEST(FloatReference, RoundsNothingBetweenOperators) {
  const Module module = text::parse(R"(
    %x = input : i8[1] scale 1
    %coarse = tfl.quantize %x : i8[1] scale 16
    %y = tfl.quantize %coarse : i8[1] scale 0.5
    output %y)");
  const FloatError error = errors_against_float(module, {frame_of(module, {5})}).at(module.main().outputs[0]->id);
  EXPECT_EQ(error.real.largest, 5);
  EXPECT_EQ(error.steps.largest, 10);
}

TEST(FloatReference, SaysWhatItKeptInIntegers) {
  const Module module = text::parse(R"(
    %x = input : i8[2] scale 0.5 zero 3
    %y = tfl.cast %x : f32[2]
    output %y)");
  FloatReference reference(module);
  EXPECT_THAT(reference.run(frame_of(module, {7, -9})).outputs[0]->as<float>(), ElementsAre(7, -9));
  EXPECT_THAT(reference.kept_in_integers(), ElementsAre(::testing::HasSubstr("tfl.cast")));
}

TEST(FloatReference, RestoresAReluThatTheRangeImplies) {
  const Module module = text::parse(R"(
    %x = input : i8[3] scale 1
    %y = tfl.add %x, %x : i8[3] scale 0.0235294 zero -128
    output %y)");
  FloatReference reference(module);
  EXPECT_THAT(reference.run(frame_of(module, {-1, 2, 4})).outputs[0]->as<float>(), ElementsAre(0, 4, 6));
  EXPECT_EQ(reference.given_a_relu().size(), 1);
}

}  // namespace
}  // namespace npuscope
