// From TFLite to TOSA: the faults of TensorFlow's own legalisations, and what no common model has.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "session/pipeline.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::model_of;
using testing::weights_line;
using Numbers = std::vector<double>;

constexpr std::string_view probabilities = "scale 0.00390625 zero -128";

Session legalised(const std::string& text, const Options& options = {.target = Options::Target::tosa}) {
  Session session = testing::session_of(text, tosa_pipeline(options), options);
  session.run_all();
  return session;
}

Session expect_promises_kept(const std::string& text, bool exact = true) {
  Session session = legalised(text);
  const Verification result = verify(session.stages(), seeded_frames(session.stages().front().step.module.main()));
  EXPECT_FALSE(result.breach) << result.breach->message << "\n" << text;
  EXPECT_EQ(result.exact, exact) << text;
  return session;
}

Numbers tosa_result(const std::string& text, const std::vector<Numbers>& inputs) {
  Numbers result = testing::run_step(expect_promises_kept(text).stages().back().step, inputs);
  EXPECT_EQ(result, testing::run_text(text, inputs));
  return result;
}

const Operations& operations_of(const Session& session) {
  return session.stages().back().step.module.main().operations;
}

std::vector<std::string> names_in(const Session& session) {
  std::vector<std::string> names;
  for (const OperationRef& operation : operations_of(session)) {
    names.push_back(operation->op.name().substr(5));
  }
  return names;
}

std::string with_size(const std::string& size, const std::string& line) {
  return fmt::format("%size = constant : i32[2] = {}\n{}", size, line);
}

TEST(TosaFaults, ArithmeticSaturatesPastTheRangeOfARescale) {
  const auto combining = [](const char* name, const char* input, const char* output) {
    return fmt::format("%a = input : {0}\n%b = input : {0}\n%y = tfl.{1} %a, %b : {2}\noutput %y", input, name, output);
  };
  EXPECT_THAT(
      tosa_result(combining("mul", "i16[3] scale 1", "i16[3] scale 1"), {{32767, -32768, 7}, {32767, 32767, -6}}),
      ElementsAre(32767, -32768, -42));
  EXPECT_THAT(
      tosa_result(combining("add", "i8[3] scale 5e7", "i8[3] scale 0.06 zero -20"), {{127, -128, 5}, {127, 1, -5}}),
      ElementsAre(127, -128, -20));
  EXPECT_THAT(
      tosa_result(combining("squared_difference", "i16[2] scale 1", "i16[2] scale 1"), {{32767, 4}, {-32767, 10}}),
      ElementsAre(32767, 36));
  EXPECT_THAT(names_in(legalised(combining("add", "i8[3] scale 1", "i8[3] scale 0.001"))),
              ::testing::Not(Contains("minimum")));
}

TEST(TosaFaults, EveryLayerSaturatesPastTheRangeOfARescale) {
  const auto result = [](const std::string& lines) {
    return tosa_result("%x = input : i8[1,1,2,1] scale 1\n" + lines + "\noutput %y", {{127, -128}});
  };
  EXPECT_THAT(result("%w = constant : i8[2,1,1,1] scale [1e6,0.5] axis 0 = [100,1]\n"
                     "%y = tfl.conv_2d %x, %w, none : i8[1,1,2,2] scale 1"),
              ElementsAre(127, 64, -128, -64));
  EXPECT_THAT(result("%w = constant : i8[1,1] scale 1e6 = [100]\n%y = tfl.batch_matmul %x, %w : i8[1,1,2,1] scale 1"),
              ElementsAre(127, -128));
  EXPECT_THAT(result("%a = constant : i32[1] = [3]\n%y = tfl.sum %x, %a : i8[1,1,2] scale 1e-7"),
              ElementsAre(127, -128));
  EXPECT_THAT(result("%y = tfl.quantize %x : i16[1,1,2,1] scale 1e-7"), ElementsAre(32767, -32768));
  EXPECT_THAT(
      tosa_result("%x = input : i16[3] scale 1\n%y = tfl.leaky_relu %x {alpha = 0.5} : i16[3] scale 1e-5\noutput %y",
                  {{32767, 0, -32768}}),
      ElementsAre(32767, 0, -32768));
}

TEST(TosaFaults, WideSumsThatCanOverflowAreWarnedOf) {
  const auto warnings_at = [](const char* scale) {
    return legalised(fmt::format("%x = input : i16[1,4] scale 1\n%w = constant : i8[1,4] scale {} = [127,127,127,127]\n"
                                 "%b = constant : i64[1] = [0]\n"
                                 "%y = tfl.fully_connected %x, %w, %b : i16[1,1] scale 1\noutput %y",
                                 scale))
        .warnings();
  };
  EXPECT_THAT(warnings_at("200"), ElementsAre(HasSubstr("its scaled sums can overflow 32 bits")));
  EXPECT_THAT(warnings_at("0.01"), ElementsAre());
}

TEST(TosaFaults, ASixteenBitTableHas513Entries) {
  const Session session =
      expect_promises_kept(model_of("i16[8192] scale 0.0001", "%y = tfl.exp %x : i16[8192] scale 0.001"));
  EXPECT_THAT(names_in(session), ElementsAre("table", "rescale"));
  EXPECT_EQ(operations_of(session).front()->input(1)->shape(), Shape{513});
}

TEST(TosaFaults, ANegativePackAxisCountsTheNewAxis) {
  EXPECT_THAT(tosa_result(model_of("i8[2] scale 1",
                                   "%c = constant : i8[2] scale 1 = [7,8]\n"
                                   "%y = tfl.pack %x, %c {count = 2, axis = -1} : i8[2,2] scale 1"),
                          {{1, 2}}),
              ElementsAre(1, 7, 2, 8));
}

TEST(TosaFaults, PackChecksEveryInput) {
  EXPECT_THAT(testing::error_of([] {
                legalised(model_of("i8[2] scale 1",
                                   "%c = constant : i8[3] scale 1 = [7,8,9]\n"
                                   "%y = tfl.pack %x, %x, %c {count = 3} : i8[3,2] scale 1"));
              }),
              HasSubstr("input 2 has the shape [3]"));
}

TEST(TosaFaults, ConcatenationRescalesWhenOnlyZeroPointsDiffer) {
  EXPECT_THAT(tosa_result(model_of("u8[2] scale 0.5 zero 10",
                                   "%c = constant : u8[1] scale 1 zero 0 = [4]\n"
                                   "%y = tfl.concatenation %x, %c, %x : u8[5] scale 0.5 zero 30"),
                          {{10, 250}}),
              ElementsAre(30, 255, 38, 30, 255));
}

TEST(TosaFaults, SixteenBitSoftmaxHonoursBeta) {
  // 1000 steps are ln 3 once beta has doubled them.
  const Numbers result = tosa_result(
      model_of("i16[2] scale 0.00054930614", "%y = tfl.softmax %x {beta = 2} : i16[2] scale 0.000030517578125"),
      {{0, 1000}});
  EXPECT_THAT(result, ElementsAre(::testing::DoubleNear(8192, 2), ::testing::DoubleNear(24576, 2)));
}

TEST(TosaFaults, EightBitSoftmaxHasTheReferenceKernelsExponentials) {
  // A 16-bit output shows eight more bits of each. Row d has the distances 0 and d.
  Numbers rows;
  for (int below = 0; below < 256; ++below) {
    rows.insert(rows.end(), {127, 127.0 - below});
  }
  for (const double scale : {0.004, 0.05123165, 1.0, 20.0}) {
    tosa_result(model_of(fmt::format("i8[256,2] scale {}", scale),
                         "%y = tfl.softmax %x : i16[256,2] scale 0.0000152587890625 zero -32768"),
                {rows});
  }
}

TEST(TosaFaults, SoftmaxShiftsByAtMost31InRowsOfAnyLength) {
  for (const int length : {511, 512, 1024, 4095}) {
    const std::string text = model_of(fmt::format("i8[{}] scale 0.1", length),
                                      fmt::format("%y = tfl.softmax %x : i8[{}] {}", length, probabilities));
    // 1/511 is just over half a step. At 1/512 the reference kernel's 1 is just under 1.
    EXPECT_THAT(tosa_result(text, {Numbers(length, 5)}), Each(length == 511 ? -127 : -128)) << length;
  }
}

TEST(Legalise, SoftmaxHasTheKnownConstantsOfItsReciprocal) {
  std::vector<std::int64_t> constants;
  const Session session =
      legalised(model_of("i8[2,5] scale 0.1", fmt::format("%y = tfl.softmax %x : i8[2,5] {}", probabilities)));
  for (const TensorRef& tensor : session.stages().back().step.module.main().tensors()) {
    if (tensor->constant && tensor->size() == 1) {
      constants.push_back(tensor->constant->as<std::int64_t>().front());
    }
  }
  EXPECT_THAT(constants, ::testing::IsSupersetOf({9, 7, 32768, 12, 1, -1010580540, 1515870810, 1 << 29, 4, 35}));
}

TEST(Legalise, SixteenBitFunctionsAreExactOnEveryInput) {
  for (const std::string_view function : {"logistic", "tanh", "rsqrt", "abs", "neg"}) {
    for (const double scale : {0.000244140625, 0.0007}) {
      expect_promises_kept(model_of(fmt::format("i16[8192] scale {}", scale),
                                    fmt::format("%y = tfl.{} %x : i16[8192] scale 0.0009", function)));
    }
  }
}

TEST(Legalise, Uint8IsSignedBetweenTheInputAndTheOutput) {
  const Session session = expect_promises_kept(
      model_of("u8[1,5,5,2] scale 0.1 zero 9",
               "%p = tfl.average_pool_2d %x {padding = valid, width = 2, height = 2, stride_x = 2, stride_y = 2} : "
               "u8[1,2,2,2] scale 0.1 zero 9\n%y = tfl.tanh %p : u8[1,2,2,2] scale 0.0078125 zero 128"));
  EXPECT_THAT(names_in(session), ElementsAre("rescale", "slice", "slice", "avg_pool2d", "table", "rescale"));
}

TEST(Legalise, SixteenBitConvolutionSumsIn48Bits) {
  const Session session = expect_promises_kept(model_of(
      "i16[1,6,6,4] scale 0.001",
      weights_line("w", "[6,3,3,2]") + "\n%y = tfl.conv_2d %x, %w {activation = relu} : i16[1,6,6,6] scale 0.002"));
  EXPECT_THAT(names_in(session),
              ElementsAre("slice", "conv2d", "rescale", "clamp", "slice", "conv2d", "rescale", "clamp", "concat"));
  EXPECT_EQ(operations_of(session)[1]->output()->element(), DataType::i48);
  EXPECT_EQ(operations_of(session)[2]->input(1)->element(), DataType::i16);
}

TEST(Legalise, ADeadChannelMayHaveAHugeBias) {
  EXPECT_THAT(tosa_result(model_of("i8[1,1] scale 1",
                                   "%w = constant : i8[2,1] scale [1,1e-12] = [2,0]\n"
                                   "%b = constant : i32[2] = [1,1073741824]\n"
                                   "%y = tfl.fully_connected %x, %w, %b : i8[1,2] scale 1 zero 3"),
                          {{5}}),
              ElementsAre(14, 3));
}

TEST(Legalise, BilinearResizeRoundsAsTfliteAtAnyRatio) {
  for (const std::string_view type : {"i8", "i16"}) {
    for (const std::string_view mode : {"", "{align_corners = true}", "{half_pixel_centers = true}"}) {
      for (const std::string_view size : {"14,10", "11,13", "3,1", "1,40"}) {
        expect_promises_kept(model_of(
            fmt::format("{}[2,7,5,16] scale 1", type),
            with_size(fmt::format("[{}]", size),
                      fmt::format("%y = tfl.resize_bilinear %x, %size {} : {}[2,{},16] scale 1", mode, type, size))));
      }
    }
  }
  // The weights have 18 bits, and the second column lies exactly halfway.
  const Numbers ties =
      tosa_result(model_of("i16[1,2,2,2] scale 1",
                           with_size("[3,512]", "%y = tfl.resize_bilinear %x, %size : i16[1,3,512,2] scale 1")),
                  {{0, 0, 128, -128, 0, 0, 128, -128}});
  EXPECT_THAT(Numbers(ties.begin(), ties.begin() + 4), ElementsAre(0, 0, 1, -1));
}

TEST(Legalise, MovesKeepEveryElement) {
  const std::string input = "u8[4,4,6,4] scale 1 zero 3";
  const std::string blocks = "%b = constant : i32[2] = [2,2]\n%m = constant : i32[2,2] = [1,1,0,2]\n";
  for (const std::string& body : {
           blocks + "%y = tfl.space_to_batch_nd %x, %b, %m : u8[16,3,4,4]",
           blocks + "%y = tfl.batch_to_space_nd %x, %b, %m : u8[1,6,10,4]",
           std::string("%y = tfl.space_to_depth %x {block_size = 2} : u8[4,2,3,16]"),
           std::string("%i = constant : i32[4,2] = [5,0,1,1,2,4,3,0]\n"
                       "%y = tfl.gather %x, %i {axis = 2, batch_dims = 1} : u8[4,4,2,4]"),
           std::string("%b = constant : i32[4] = [3,0,5,1]\n%e = constant : i32[4] = [0,4,0,4]\n"
                       "%s = constant : i32[4] = [-2,3,-1,2]\n%y = tfl.strided_slice %x, %b, %e, %s : u8[2,2,5,2]"),
           std::string("%t = constant : i32[4] = [1,9,1,2]\n%y = tfl.tile %x, %t : u8[4,36,6,8]"),
       }) {
    expect_promises_kept(model_of(input, body + " scale 1 zero 3"));
  }
}

TEST(Legalise, AConcatenationHasAtMost64Inputs) {
  std::string inputs = "%c";
  for (int i = 0; i < 70; ++i) {
    inputs += ", %x";
  }
  const Session session = expect_promises_kept(
      model_of("i8[1] scale 1",
               fmt::format("%c = constant : i8[1] scale 1 = [4]\n%y = tfl.concatenation {} : i8[71] scale 1", inputs)));
  EXPECT_THAT(names_in(session), ElementsAre("concat", "concat", "concat"));
}

TEST(Legalise, AnInexactRewriteIsAnnouncedOrRefused) {
  const std::string text = model_of("f32[64]", "%y = tfl.quantize %x : i8[64] scale 0.03 zero 5");
  EXPECT_THAT(expect_promises_kept(text, false).warnings(), Contains(HasSubstr("in TOSA it may be off by 1 step")));
  EXPECT_THAT(testing::error_of([&] { legalised(text, {.target = Options::Target::tosa, .exact = true}); }),
              AllOf(HasSubstr("tfl.quantize"), HasSubstr("Leave out --exact")));
}

TEST(Legalise, WhatIsLeftIsRefusedByNameWithARemedy) {
  EXPECT_THAT(testing::error_of([] {
                legalised(model_of("f32[1,4]", "%s = tfl.softmax %x : f32[1,4]\n%y = tfl.sin %s : f32[1,4]"));
              }),
              AllOf(HasSubstr("check-tosa: 2 operators cannot become TOSA"), HasSubstr("tfl.softmax"),
                    HasSubstr("tfl.sin"), HasSubstr("Quantise this part")));
}

}  // namespace
}  // namespace npuscope
