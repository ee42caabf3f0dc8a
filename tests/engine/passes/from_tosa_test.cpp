#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "analysis/placement.h"
#include "support/graphs.h"

namespace npuscope::passes {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::seeded_list;
using ::testing::SizeIs;

constexpr std::int64_t one = 1 << 30;
constexpr std::string_view twice = "rounding_mode = double_round";

struct Scale {
  std::int64_t multiplier = one;
  int shift = 30;
  int input_zero = 0;
  int output_zero = 0;
  std::string_view attributes = {};
};

// Graph text, with TOSA's many constant operands written for it.
class Text {
 public:
  std::string input(std::string_view type) { return define("input", type); }
  std::string constant(std::string_view type, std::string_view values) {
    return define("constant", type, fmt::format(" = {}", values));
  }
  std::string single(std::string_view element, std::int64_t value) {
    return constant(fmt::format("{}[1]", element), fmt::format("[{}]", value));
  }
  std::string shape(const Shape& values) { return constant(fmt::format("i64[{}]", values.size()), shape_text(values)); }
  std::string add(std::string_view name, const std::vector<std::string>& operands, std::string_view type,
                  std::string_view attributes = "") {
    return define(fmt::format("tosa.{} {} {{{}}}", name, fmt::join(operands, ", "), attributes), type);
  }
  // To `element`, in the same shape.
  std::string rescale(const std::string& value, std::string_view element, const Scale& scale = {}) {
    const std::string type = types_.at(std::stoul(value.substr(2)));
    const std::size_t bracket = type.find('[');
    return add("rescale",
               {value, single("i32", scale.multiplier), single("i8", scale.shift),
                single(type.substr(0, bracket), scale.input_zero), single(element, scale.output_zero)},
               std::string(element) + type.substr(bracket), scale.attributes);
  }
  [[nodiscard]] std::string finished() const { return fmt::format("{}output %t{}", text_, types_.size() - 1); }

  // Compiles and verifies it, and names the kernels that it became.
  [[nodiscard]] std::vector<std::string> kernels() const {
    Session session = testing::expect_exact_on_npu(finished());
    std::vector<std::string> names;
    for (const OperationRef& operation : session.run_through("pad-to-copies").step.module.main().operations) {
      if (operation->op.family() == "npu") {
        names.push_back(operation->op.name().substr(4));
      }
    }
    return names;
  }

  // What the command stream gives.
  [[nodiscard]] std::vector<double> executed(const std::vector<std::vector<double>>& inputs) const {
    return testing::run_step(testing::session_of(finished()).run_all().step, inputs);
  }

  [[nodiscard]] std::string refusal() const {
    Session session = testing::session_of(finished());
    EXPECT_FALSE(placement_of(session.run_through("place").step.module).findings.empty());
    return testing::error_of([&] { session.run_all(); });
  }

 private:
  std::string define(std::string_view what, std::string_view type, std::string_view rest = "") {
    std::string name = fmt::format("%t{}", types_.size());
    types_.emplace_back(type);
    text_ += fmt::format("{} = {} : {}{}\n", name, what, type, rest);
    return name;
  }

  std::string text_;
  std::vector<std::string> types_;
};

// `weights` has 96 elements.
std::string convolution(Text& text, std::string_view name, std::string_view input, std::string_view weights,
                        std::string_view output, std::string_view attributes) {
  const bool is_16_bit = input.starts_with("i16");
  return text.add(name,
                  {text.input(input), text.constant(weights, seeded_list(96, -127, 127)),
                   text.single(is_16_bit ? "i48" : "i32", -300),
                   is_16_bit ? text.single("i16", 0) : text.single("i8", 7), text.single("i8", is_16_bit ? 0 : -3)},
                  output, attributes);
}

constexpr std::string_view same = "pad = [1,1,0,1], stride = [1,1], dilation = [1,1]";

TEST(FromTosa, AConvolutionTakesInItsRescaleClampAndTable) {
  Text text;
  const auto sums = convolution(text, "conv2d", "i8[1,5,5,4]", "i8[4,3,2,4]", "i32[1,5,5,4]", same);
  const auto scaled = text.add("rescale",
                               {sums, text.constant("i32[4]", "[1100000000,1500000001,2000000003,1234567891]"),
                                text.constant("i8[4]", "[39,40,40,38]"), text.single("i32", 0), text.single("i8", -9)},
                               "i8[1,5,5,4]", "per_channel = true, rounding_mode = double_round");
  const auto clamped = text.add("clamp", {scaled}, "i8[1,5,5,4]", "min_val = -20, max_val = 90");
  text.add("table", {clamped, text.constant("i8[256]", seeded_list(256, -128, 127))}, "i8[1,5,5,4]");
  EXPECT_THAT(text.kernels(), ElementsAre("conv"));
}

TEST(FromTosa, ConvolutionsShareTheLaterLowerings) {
  struct Layer {
    std::string_view name, input, weights, output, attributes;
  };
  for (const Layer& layer : std::vector<Layer>{
           {"conv2d", "i8[1,11,10,4]", "i8[4,3,2,4]", "i32[1,3,3,4]",
            "pad = [0,0,0,0], stride = [4,4], dilation = [1,1]"},
           {"conv2d", "i8[2,9,9,4]", "i8[4,3,2,4]", "i32[2,3,4,4]",
            "pad = [0,0,0,0], stride = [1,1], dilation = [3,5]"},
           {"conv2d", "i8[3,2,2,12]", "i8[8,1,1,12]", "i32[3,5,3,8]",
            "pad = [1,2,0,1], stride = [1,1], dilation = [1,1]"},
           {"depthwise_conv2d", "i8[1,4,4,8]", "i8[3,2,8,2]", "i32[1,4,4,16]", same},
           {"depthwise_conv2d", "i8[1,4,4,1]", "i8[3,2,1,16]", "i32[1,4,4,16]", same},
           {"transpose_conv2d", "i8[1,3,3,4]", "i8[4,3,2,4]", "i32[1,5,8,4]", "out_pad = [-1,-1,0,0], stride = [2,3]"},
           {"transpose_conv2d", "i8[1,3,3,4]", "i8[4,3,2,4]", "i32[1,12,8,4]", "out_pad = [2,3,1,3], stride = [2,1]"},
       }) {
    SCOPED_TRACE(layer.output);
    Text text;
    const auto sums = convolution(text, layer.name, layer.input, layer.weights, layer.output, layer.attributes);
    EXPECT_THAT(text.kernels(), ::testing::Not(::testing::IsEmpty()));
    text.rescale(sums, "i8", {1234567891, 39, 0, 5});
    EXPECT_THAT(text.kernels(), ::testing::Each(::testing::AnyOf("conv", "depthwise")));
  }
}

TEST(FromTosa, FortyEightBitsExistOnlyBetweenAConvolutionAndItsRescale) {
  Text text;
  const auto sums = convolution(text, "conv2d", "i16[1,5,5,4]", "i8[4,3,2,4]", "i48[1,5,5,4]",
                                std::string(same) + ", acc_type = i48");
  EXPECT_THAT(text.refusal(), AllOf(HasSubstr("tosa.conv2d"), HasSubstr("48 bits"), HasSubstr("one rescale")));
  text.add("rescale",
           {sums, text.single("i16", 20001), text.single("i8", 24), text.single("i48", 0), text.single("i16", 0)},
           "i16[1,5,5,4]", "scale32 = false");
  EXPECT_THAT(text.kernels(), ElementsAre("conv"));
}

TEST(FromTosa, TflitesScalingOfASumIsOperandScaling) {
  for (const std::string element : {"i8", "i16"}) {
    for (const char* name : {"add", "sub"}) {
      Text text;
      const int room = element == "i8" ? 20 : 15;
      const int zero = element == "i8" ? 11 : 0;
      const auto coarse = text.rescale(text.input(element + "[1,4,8]"), "i32", {one, 31 - room, zero, 0, twice});
      const auto second = text.input(element + "[8,4,8]");
      const auto raised =
          element == "i8"
              ? text.rescale(second, "i32", {one, 30 - room, -zero, 0, twice})
              : text.add("logical_left_shift",
                         {text.add("cast", {second}, "i32[8,4,8]"), text.constant("i32[1,1,1]", "[15]")}, "i32[8,4,8]");
      const auto fine = text.rescale(raised, "i32", {1782006429, 33, 0, 0, twice});
      text.rescale(text.add(name, {coarse, fine}, "i32[8,4,8]"), element, {1514427020, 30 + room, 0, zero, twice});
      EXPECT_THAT(text.kernels(), ElementsAre(name));
    }
  }
}

// Each operand is rounded to a whole number before the sum, which operand scaling does not do.
TEST(FromTosa, ASumOfTwoSmallRescalesTakesThirtyTwoBits) {
  Text text;
  const auto a = text.rescale(text.input("i8[16,16]"), "i32", {3 * (one / 2), 30, 3});
  const auto b = text.rescale(text.input("i8[16,16]"), "i32", {5 * (one / 4), 31, -2});
  text.rescale(text.add("add", {a, b}, "i32[16,16]"), "i8");
  EXPECT_THAT(text.kernels(), ElementsAre("mul", "mul", "mul", "mul", "add"));
}

TEST(FromTosa, ASumOfTwoWholeMultiplesIsOneKernel) {
  Text text;
  const auto a = text.rescale(text.input("i8[16,16]"), "i32", {one, 29, 3});
  const auto b = text.rescale(text.input("i8[16,16]"), "i32", {one, 27, -2});
  text.rescale(text.add("sub", {a, b}, "i32[16,16]"), "i8", {1234567891, 33});
  EXPECT_THAT(text.kernels(), ElementsAre("sub"));
}

TEST(FromTosa, AProductIsOneKernel) {
  Text text;
  const auto a = text.rescale(text.input("i8[16,16]"), "i32", {one, 30, 3});
  const auto b = text.rescale(text.input("i8[16,16]"), "i32", {one, 30, -100});
  text.rescale(text.add("mul", {a, b, text.single("i8", 0)}, "i32[16,16]"), "i8", {1234567891, 37, 0, 4, twice});
  EXPECT_THAT(text.kernels(), ElementsAre("mul"));
}

TEST(FromTosa, SumsOverTwoAxesAreOneKernel) {
  Text text;
  const auto terms = text.rescale(text.input("i8[1,5,6,7]"), "i32", {one, 30, 12});
  const auto rows = text.add("reduce_sum", {terms}, "i32[1,1,6,7]", "axis = 1");
  EXPECT_THAT(text.kernels(), ElementsAre("mul", "reduce_sum"));
  text.rescale(text.add("reduce_sum", {rows}, "i32[1,1,1,7]", "axis = 2"), "i8", {1025250364, 34, 0, 16});
  EXPECT_THAT(text.kernels(), ElementsAre("depthwise"));
}

TEST(FromTosa, AnyFunctionOfOneByteIsATable) {
  Text text;
  const auto x = text.input("i8[4,16]");
  const auto gate = text.add("table", {x, text.constant("i8[256]", seeded_list(256, -128, 127))}, "i8[4,16]");
  const auto product = text.add(
      "mul", {text.rescale(x, "i32", {one, 30, 3}), text.rescale(gate, "i32", {one, 30, -128}), text.single("i8", 0)},
      "i32[4,16]");
  text.add("bitwise_xor", {text.rescale(product, "i8", {1234567891, 38}), text.constant("i8[1,1]", "[85]")},
           "i8[4,16]");
  EXPECT_THAT(text.kernels(), ElementsAre("average_pool"));
}

TEST(FromTosa, ASoftmaxsExponentialIsAPoolAndOneTable) {
  Text text;
  const auto wide = text.rescale(text.input("i8[9,40]"), "i32", {one, 30, 14});
  const auto below = text.add("sub", {wide, text.add("reduce_max", {wide}, "i32[9,1]", "axis = 1")}, "i32[9,40]");
  const auto table = text.constant("i16[513]", seeded_list(513, -9000, 9000));
  text.add("table", {text.rescale(below, "i16", {one, 23}), table}, "i32[9,40]");
  EXPECT_THAT(text.kernels(), ElementsAre("max_pool", "sub"));
}

TEST(FromTosa, ASixteenBitTableKeepsItsFractionUnlessThatIsRoundedOff) {
  Text text;
  const auto fine = text.add(
      "table", {text.input("i16[64,64]"), text.constant("i16[513]", seeded_list(513, -16000, 16000))}, "i32[64,64]");
  EXPECT_THAT(text.kernels(), SizeIs(9));
  Text shifted = text;
  shifted.add("arithmetic_right_shift", {fine, shifted.constant("i32[1,1]", "[7]")}, "i32[64,64]", "round = true");
  EXPECT_THAT(shifted.kernels(), ElementsAre("average_pool", "mul"));
  text.rescale(fine, "i16", {one, 37});
  EXPECT_THAT(text.kernels(), ElementsAre("average_pool"));
}

TEST(FromTosa, LoneRescales) {
  for (const char* from : {"i8", "i16", "i32"}) {
    for (const char* to : {"i8", "i16", "i32"}) {
      SCOPED_TRACE(fmt::format("{} to {}", from, to));
      Text text;
      const auto x = text.input(fmt::format("{}[5,3]", from));
      Text by_channel = text;
      text.rescale(x, to, {1234567891, 33, 0, 0, twice});
      EXPECT_THAT(text.kernels(), SizeIs(::testing::Le(2)));
      by_channel.add("rescale",
                     {x, by_channel.constant("i32[3]", "[1100000000,1500000001,2000000003]"),
                      by_channel.constant("i8[3]", "[33,33,50]"), by_channel.single(from, 0), by_channel.single(to, 0)},
                     fmt::format("{}[5,3]", to), "per_channel = true");
      EXPECT_THAT(by_channel.kernels(), SizeIs(::testing::Le(2)));
    }
  }
}

TEST(FromTosa, SignedBytesCanBeReadAsUnsigned) {
  Text text;
  text.rescale(text.input("i8[3]"), "i8", {one, 30, -128, 0, "input_unsigned = true"});
  EXPECT_THAT(text.executed({{0, 127, -1}}), ElementsAre(-128, -1, 127));
}

std::vector<double> binary(std::string_view name, std::string_view element, const std::vector<double>& a,
                           const std::vector<double>& b, std::string_view attributes = "") {
  Text text;
  const std::string type = fmt::format("{}[{}]", element, a.size());
  std::vector<std::string> operands{text.input(type), text.input(type)};
  if (name == "mul") {
    operands.push_back(text.single("i8", 0));
  }
  text.add(name, operands, type, attributes);
  return text.executed({a, b});
}

TEST(FromTosa, ShiftsThatDoNotRound) {
  EXPECT_THAT(binary("arithmetic_right_shift", "i32", {7, -7, -0x1p31, 0x1p31 - 1, -5, -0x1p31}, {1, 2, 31, 31, 0, 4}),
              ElementsAre(3, -2, -1, 0, -5, -0x1p27));
  EXPECT_THAT(binary("logical_right_shift", "i32", {-1, -1, -0x1p31, 7}, {0, 1, 31, 1}),
              ElementsAre(-1, 0x1p31 - 1, 1, 3));
  EXPECT_THAT(binary("logical_right_shift", "i8", {-1, -1, -128, 7}, {0, 1, 7, 1}), ElementsAre(-1, 127, 1, 3));
  EXPECT_THAT(binary("logical_left_shift", "i8", {65, -1, 3}, {1, 7, 2}), ElementsAre(-126, -128, 12));
}

TEST(FromTosa, ProductsAndCastsWrapWhereTheHardwareSaturates) {
  EXPECT_THAT(binary("mul", "i32", {65536, -0x1p31, 0x1p31 - 1, 46341, -3}, {65537, -1, 0x1p31 - 1, 46341, 5}),
              ElementsAre(65536, -0x1p31, 1, -2147479015, -15));
  Text text;
  text.add("cast", {text.input("i32[4]")}, "i8[4]");
  EXPECT_THAT(text.executed({{128, -129, 511, 5}}), ElementsAre(-128, 127, -1, 5));
}

TEST(FromTosa, AveragesRoundAsTosaDoes) {
  for (const auto& [pad, output] : {std::pair("[0,0,0,0]", "i8[1,8,7,16]"), std::pair("[1,0,2,1]", "i8[1,9,10,16]")}) {
    Text text;
    text.add("avg_pool2d", {text.input("i8[1,9,9,16]"), text.single("i8", 20), text.single("i8", -5)}, output,
             fmt::format("kernel = [2,3], stride = [1,1], pad = {}", pad));
    EXPECT_THAT(text.kernels(), ElementsAre("average_pool"));
  }
}

TEST(FromTosa, MovementAndExtremesOfInt32) {
  Text text;
  auto x = text.add("reverse", {text.input("i32[3,5]")}, "i32[3,5]", "axis = 1");
  x = text.add("pad", {x, text.shape({0, 1, 1, 0}), text.single("i32", -70000)}, "i32[4,6]");
  x = text.add("tile", {x, text.shape({2, 1})}, "i32[8,6]");
  x = text.add("slice", {x, text.shape({1, 0}), text.shape({7, 5})}, "i32[7,5]");
  x = text.add("bitwise_not", {text.add("reduce_max", {x}, "i32[7,1]", "axis = 1")}, "i32[7,1]");
  text.add("abs", {x}, "i32[7,1]");
  EXPECT_THAT(text.kernels(), ElementsAre("max", "max", "max", "sub", "sub", "max"));
}

TEST(FromTosa, RefusalsNameTheOperatorTheRuleAndARemedy) {
  Text division;
  division.add("intdiv", {division.input("i32[4]"), division.input("i32[4]")}, "i32[4]");
  EXPECT_THAT(division.refusal(), AllOf(HasSubstr("tosa.intdiv"), HasSubstr("[no-lowering]"), HasSubstr("Replace it")));

  Text floats;
  floats.add("add", {floats.input("f32[4]"), floats.input("f32[4]")}, "f32[4]");
  EXPECT_THAT(floats.refusal(), AllOf(HasSubstr("f32"), HasSubstr("[data-type]"), HasSubstr("Quantise")));

  Text pool;
  pool.add("avg_pool2d", {pool.input("i8[1,9,9,1]"), pool.single("i8", 0), pool.single("i8", 0)}, "i8[1,3,1,1]",
           "kernel = [9,9], stride = [1,1], pad = [1,1,0,0]");
  EXPECT_THAT(pool.refusal(), AllOf(HasSubstr("tosa.avg_pool2d"), HasSubstr("[kernel-size]")));

  Text weights;
  const auto zero = weights.single("i8", 0);
  const auto sums = weights.add(
      "conv2d", {weights.input("i8[1,5,5,4]"), weights.input("i8[4,3,2,4]"), weights.single("i32", 0), zero, zero},
      "i32[1,5,5,4]", same);
  weights.rescale(sums, "i8", {one, 40});
  EXPECT_THAT(weights.refusal(), AllOf(HasSubstr("tosa.conv2d"), HasSubstr("[constant-weights]")));
}

}  // namespace
}  // namespace npuscope::passes
