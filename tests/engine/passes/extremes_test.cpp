// Shapes at and past the NPU's limits, which small random graphs never reach.
#include <gmock/gmock.h>

#include "analysis/placement.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::model_of;
using testing::weights_line;

struct Extreme {
  std::string name;
  std::string input;
  std::string body;

  friend std::ostream& operator<<(std::ostream& stream, const Extreme& extreme) { return stream << extreme.name; }
};

std::vector<Extreme> extremes() {
  return {
      {"long_vector", "i8[140000] scale 0.1", "%y = tfl.add %x, %x"},
      {"long_prime_copy", "i8[65537] scale 0.1", "%y = tfl.reshape %x : i8[1,65537] scale 0.1"},
      {"six_axes_that_alternate", "i8[2,1,2,1,2,1] scale 0.1",
       "%b = input : i8[1,3,1,3,1,3] scale 0.2\n%y = tfl.sub %x, %b"},
      {"mean_of_many", "i8[1,70,70,2] scale 0.1 zero 5",
       "%axes = constant : i32[2] = [1,2]\n%y = tfl.mean %x, %axes : i8[1,2] scale 0.002"},
      {"mean_of_apart_axes", "i16[2,3,4,5] scale 0.1", "%axes = constant : i32[2] = [0,2]\n%y = tfl.mean %x, %axes"},
      {"minimum_of_channels", "u8[1,300,300,2] scale 0.1",
       "%axes = constant : i32[1] = [3]\n%y = tfl.reduce_min %x, %axes"},
      {"arg_max_of_1000", "i8[2,1000] scale 0.1",
       "%axis = constant : i32[] = [1]\n%y = tfl.arg_max %x, %axis : i64[2]"},
      {"arg_min_inside", "i16[3,4,5] scale 0.1",
       "%axis = constant : i32[] = [1]\n%y = tfl.arg_min %x, %axis : i32[3,5]"},
      {"softmax_of_many_rows", "i8[70000,2] scale 0.1", "%y = tfl.softmax %x : i8[70000,2] scale 0.00390625 zero -128"},
      {"patch_embedding", "i8[1,32,32,3] scale 0.1",
       weights_line("w", "[4,16,16,3]", "scale 0.0003") + "%y = tfl.conv_2d %x, %w {stride_x = 16, stride_y = 16}"},
      {"padded_pool_with_long_stride", "i8[1,13,14,2] scale 0.1",
       "%y = tfl.average_pool_2d %x {width = 5, height = 7, stride_x = 5, stride_y = 6}"},
      {"atrous_pyramid", "i8[1,40,41,2] scale 0.1 zero 7",
       weights_line("w", "[2,3,3,2]") + "%y = tfl.conv_2d %x, %w {dilation_x = 36, dilation_y = 36}"},
      {"dilated_in_time", "i8[1,300,1,4] scale 0.1",
       weights_line("w", "[4,3,1,4]") + "%y = tfl.conv_2d %x, %w {dilation_y = 64, stride_y = 2}"},
      {"dilated_past_the_padding", "i8[1,1,700,4] scale 0.1",
       weights_line("w", "[1,1,3,4]") + "%y = tfl.depthwise_conv_2d %x, %w {dilation_x = 256}"},
      {"tall_kernel", "i8[1,90,3,2] scale 0.1", weights_line("w", "[2,80,1,2]") + "%y = tfl.conv_2d %x, %w"},
      {"long_audio", "i8[1,1,80000,1] scale 0.1",
       weights_line("w", "[2,1,5,1]") + "%y = tfl.conv_2d %x, %w {stride_x = 3}"},
      {"long_padded_average", "i8[1,1,140000,1] scale 0.1", "%y = tfl.average_pool_2d %x {width = 3}"},
      {"long_prime_relu", "i8[65537] scale 0.1", "%y = tfl.relu %x"},
      {"maximum_of_many", "i8[300,300] scale 0.1", "%axes = constant : i32[2] = [0,1]\n%y = tfl.reduce_max %x, %axes"},
      {"groups", "i8[1,4,4,6] scale 0.1", weights_line("w", "[9,3,3,2]") + "%y = tfl.conv_2d %x, %w"},
      {"transposed_with_gaps", "i8[2,3,3,2] scale 0.1",
       weights_line("w", "[3,2,5,2]") + "%s = constant : i32[4] = [2,9,12,3]\n%y = tfl.transpose_conv %s, %w, %x "
                                        "{stride_x = 4, stride_y = 3} : i8[2,9,12,3] scale 0.1"},
      {"computed_weights", "i8[3,5] scale 0.1 zero 2",
       "%w = input : i8[4,5] scale 0.002\n%b = constant : i32[4] = [1,-900,30,4000]\n%y = tfl.fully_connected %x, %w, "
       "%b {activation = relu}"},
      {"resize_to_any_size", "i8[1,5,7,2] scale 0.1",
       "%s = constant : i32[2] = [13,3]\n%y = tfl.resize_bilinear %x, %s {half_pixel_centers = true}"},
      {"reversed_then_convolved", "i8[1,4,5,3] scale 0.1",
       weights_line("w", "[2,3,3,3]") +
           "%a = constant : i32[2] = [1,3]\n%r = tfl.reverse_v2 %x, %a\n%y = tfl.conv_2d %r, %w"},
  };
}

class Extremes : public ::testing::TestWithParam<Extreme> {};

TEST_P(Extremes, RunExactlyOnTheNpu) { testing::expect_exact_on_npu(model_of(GetParam().input, GetParam().body)); }

INSTANTIATE_TEST_SUITE_P(Shapes, Extremes, ::testing::ValuesIn(extremes()),
                         [](const auto& test) { return test.param.name; });

std::vector<std::string> findings_of(const std::string& text, const Options& options = {}) {
  Session session = testing::session_of(text, options);
  session.run_all();
  std::vector<std::string> findings;
  for (const Finding& finding : placement_of(session.run_through("place").step.module).findings) {
    findings.push_back(finding.text());
  }
  EXPECT_FALSE(verify(session.stages(), seeded_frames(session.stages().front().step.module.main())).breach);
  return findings;
}

TEST(Placement, ARefusalHasTheIndexTheRuleTheValueAndARemedy) {
  EXPECT_THAT(
      findings_of(
          model_of("i8[1,12,12,1] scale 0.1", "%r = tfl.relu %x\n%y = tfl.average_pool_2d %r {width = 9, height = 9}")),
      ElementsAre("operator 1 (tfl.average_pool_2d 'y'): its kernel spans 9×9, and the NPU takes 8×8 for a padded "
                  "average [kernel-size]. Use two layers with smaller kernels."));
}

TEST(Placement, RepeatsAreGroupedAndAFloatModelHasOneFinding) {
  const std::string body = "%a = tfl.tanh %x\n%b = tfl.add %a, %x\n%y = tfl.tanh %b";
  EXPECT_THAT(findings_of(model_of("i8[4] scale 0.0078125", body), {.ignore_ops = {"TANH"}}),
              ElementsAre(HasSubstr("2 operators, 0, 2")));
  EXPECT_THAT(findings_of(model_of("f32[4]", body)), ElementsAre(HasSubstr("Quantise it to int8")));
}

TEST(Placement, FollowsThePassesThatAreOn) {
  EXPECT_THAT(findings_of(testing::small_classifier(), {.disabled_passes = {"lower-softmax"}}),
              ElementsAre(HasSubstr("no enabled pass lowers tfl.softmax")));
}

}  // namespace
}  // namespace npuscope
