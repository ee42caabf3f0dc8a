#include "formats/tosa/tosa.h"

#include <gmock/gmock.h>

#include <random>
#include <regex>

#include "base/error.h"
#include "formats/dot.h"
#include "formats/model_file.h"
#include "formats/text/graph_text.h"
#include "simulate/simulator.h"
#include "support/graphs.h"

namespace npuscope {
namespace {

using ::testing::ElementsAre;
using testing::error_of;
using ::testing::HasSubstr;

Module opened(std::string_view text) { return read_model(bytes_of(text)); }
std::string meaning(const Module& module) { return text::print(module, text::Style::bare); }
std::string error_in(const std::string& text) {
  return error_of([&] { opened(text); });
}

std::string plain() {
  return R"(func.func @main(%arg0: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %0 = "tosa.const"() <{values = dense<[[-2, -2]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %1 = tosa.arithmetic_right_shift %0, %arg0 {round = true} : (tensor<1x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}
)";
}

std::string edited(const std::string& pattern, const std::string& replacement) {
  const std::string text = std::regex_replace(plain(), std::regex(pattern), replacement);
  EXPECT_NE(text, plain());
  return text;
}

constexpr std::string_view mixed = R"(
  %x = input : i16[1,2,2,1]
  %w = constant : i8[2,1,1,1] = [3,-4]
  %b = constant : i48[2] = [-100000000000,7]
  %z16 = constant : i16[1] = [0]
  %z8 = constant : i8[1] = [0]
  %c = tosa.conv2d %x, %w, %b, %z16, %z8 {pad = [0,1,0,0], stride = [1,1], dilation = [1,1], acc_type = i48} : i48[1,3,2,2]
  %low = tosa.clamp %x {min_val = -300, max_val = 5}
  %shape = constant : i64[1] = [4]
  %flat = tosa.reshape %low, %shape : i16[4] name "a \"quoted\", \x0a name"
  output %c, %flat)";

TEST(Tosa, EachFormReadsBackAsTheSameGraph) {
  const Module module = text::parse(mixed);
  EXPECT_EQ(meaning(read_model(tosa::write(module))), meaning(module));
  for (const tosa::MlirForm form : {tosa::MlirForm::generic, tosa::MlirForm::custom}) {
    const Module again = opened(tosa::print_mlir(module, form));
    EXPECT_EQ(meaning(again), meaning(module));
    EXPECT_EQ(again.main().outputs[1]->name, "a \"quoted\"_ \n name");
  }
}

TEST(Tosa, AnOutputMayBeAnInputOrRepeated) {
  const Module module =
      read_model(tosa::write(text::parse("%x = input : i32[1]\n%y = tosa.abs %x\noutput %y, %x, %y")));
  const auto outputs = simulate({module}, {share(Array::filled(DataType::i32, {1}, -3))}).outputs;
  ASSERT_EQ(outputs.size(), 3);
  EXPECT_THAT(outputs[1]->as<std::int64_t>(), ElementsAre(-3));
  EXPECT_THAT(outputs[2]->as<std::int64_t>(), ElementsAre(3));
}

TEST(Tosa, OtherOperatorsAreNotWritten) {
  const Module module = text::parse("%x = input : f32[1]\n%y = tfl.abs %x\noutput %y");
  EXPECT_THAT(error_of([&] { tosa::write(module); }), HasSubstr("tfl.abs 'y'): it has not been turned into TOSA"));
}

TEST(Tosa, AnotherVersionIsNamed) {
  Bytes file = tosa::write(text::parse(mixed));
  const auto field = [&](std::size_t table, int slot) {
    return table + load<std::uint16_t>(&file[table - load<std::int32_t>(&file[table]) + 4 + 2 * slot]);
  };
  const std::size_t pointer = field(load<std::uint32_t>(file.data()), 0);
  const std::size_t version = pointer + load<std::uint32_t>(&file[pointer]);
  store<std::int32_t>(&file[field(version, 0)], 0);
  store<std::int32_t>(&file[field(version, 1)], 80);
  EXPECT_THAT(error_of([&] { read_model(file); }), HasSubstr("TOSA flatbuffer of version 0.80.0"));
}

TEST(Tosa, DamagedFilesOpenOrAreRefused) {
  const Module module = text::parse(mixed);
  const std::string mlir = tosa::print_mlir(module);
  std::mt19937 random(1);
  for (const Bytes& good : {tosa::write(module), Bytes(mlir.begin(), mlir.end())}) {
    int refused = 0;
    for (std::size_t i = 0; i < good.size(); ++i) {
      Bytes changed = good;
      changed[i] = random();
      for (const Bytes& file : {changed, Bytes(good.begin(), good.begin() + static_cast<std::ptrdiff_t>(i))}) {
        try {
          read_model(file);
        } catch (const InputError&) {
          ++refused;
        }
      }
    }
    EXPECT_GT(refused, good.size());
  }
}

TEST(TosaText, ReadsTheSameAsPeopleSaveIt) {
  std::string wide = "\xFF\xFE";
  for (const char c : plain()) {
    wide += {c, '\0'};
  }
  const std::string values = R"(dense<\[\[-2, -2\]\]>)";
  for (const std::string& text : {
           edited("\n", "\r\n"),
           "\xEF\xBB\xBF" + plain(),
           wide,
           "softmax.tosa.mlir\n\n" + plain(),
           "# My model\n```mlir\n" + plain() + "```\n",
           "// -----// IR Dump After Canonicalizer //----- //\nmodule @m attributes {a.b = \"}\"} {\n" + plain() + "}",
           edited("\n", " // a \"comment {\n"),
           "#loc1 = loc(\"a)\":1:2)\n" + edited("xi32>\n", "xi32> loc(fused[#loc1, \"x\"])\n") + "#loc2 = loc(unknown)",
           edited(values, "dense<-2>"),
           edited(values, "dense<0xFFFFFFFE>"),
           edited(values, R"(dense<"0xFEFFFFFF">)"),
           edited(values, R"(dense<"0xFEFFFFFFFEFFFFFF">)"),
           edited(values, "dense_resource<w>") +
               R"({-# dialect_resources: { builtin: { w: "0x04000000FEFFFFFFFEFFFFFF" } } #-})",
           edited(R"(\{round = true\})", "round(true)"),
           edited("tosa.arithmetic_right_shift %0, %arg0", R"("tosa.arithmetic_right_shift"(%0, %arg0))"),
           "!t = tensor<2x2xi32>\n" + edited("tensor<2x2xi32>", "!t"),
           edited(R"((-> |return %1 : )tensor<2x2xi32>)", "$1tensor<?x2xi32>"),
       }) {
    EXPECT_EQ(meaning(opened(text)), meaning(opened(plain()))) << text;
  }
}

TEST(TosaText, ErrorsGiveLineAndColumn) {
  EXPECT_THAT(error_in(edited("%0, %arg0", "%0, %b")), HasSubstr("line 3, column 40: %b is not defined above"));
  EXPECT_THAT(error_in(edited("-2, -2", "-2, 4294967296")), HasSubstr("line 2, column 46: 4294967296 does not fit"));
  EXPECT_THAT(error_in(edited("-2, -2", "-2")), HasSubstr("this list has 1 item, but axis 1 of [1,2] has 2"));
  EXPECT_THAT(error_in(edited(R"( \{round = true\})", "")), HasSubstr("line 3, column 3: operator 0"));
  EXPECT_THAT(error_in(edited(R"(\(tensor<1x2xi32>)", "(tensor<1x2xi8>")), HasSubstr("is used as i8[1,2]"));
  EXPECT_THAT(error_in(plain().substr(0, plain().size() - 2)), HasSubstr("line 5, column 1: the text ends where '}'"));
  EXPECT_THAT(error_in(edited("true", std::string(100'000, '['))), HasSubstr("nested more than 64 deep"));
}

TEST(TosaText, WhatIsElidedOrUnknownOpensAndSaysWhyItDoesNotRun) {
  const auto failure_of = [](const std::string& text) {
    const Module module = opened(text);
    return error_of([&] { testing::run_step({module}, {{1, 1, 1, 1}}); });
  };
  for (const char* elided : {"dense_resource<__elided__>", R"(opaque<"_", "0xDEADBEEF">)", "dense<...>"}) {
    EXPECT_THAT(failure_of(edited(R"(dense<\[\[-2, -2\]\]>)", elided)), HasSubstr("its values were elided"));
  }
  EXPECT_THAT(failure_of(edited("true", "true, twist = 1")), HasSubstr("its attribute 'twist' is not known"));
  EXPECT_THAT(failure_of(edited("arithmetic_right", "new")), HasSubstr("tosa.new_shift '%1'): it cannot be simulated"));
}

TEST(TosaText, AFragmentInAnOldDialectTakesItsUndefinedValuesAsInputs) {
  const Module module = opened(R"(notes.txt
    %8 = "tosa.mul"(%7, %2) {shift = 1 : i32} : (tensor<4xi32>, tensor<1xi32>) -> tensor<4xi32>
    %9 = "tosa.rescale"(%8) {double_round = false, input_zp = 0 : i32, multiplier = [1073741824 : i32],
        output_zp = -100 : i32, per_channel = false, scale32 = true, shift = [31 : i32]}
        : (tensor<4xi32>) -> tensor<4x!quant.uniform<i8:f32, 2.500000e-01:-100>>
    %10 = "tosa.reshape"(%9) {new_shape = array<i64: -1, 2>} : (tensor<4xi8>) -> tensor<2x2xi8>
    %11 = "tosa.clamp"(%10) {min_int = -100 : i64, max_int = 2147483647 : i64, min_fp = 0.0 : f32, max_fp = 0.0 : f32}
        : (tensor<2x2xi8>) -> tensor<2x2xi8>)");
  ASSERT_EQ(module.main().inputs.size(), 2);
  EXPECT_EQ(module.main().inputs[1]->name, "%2");
  EXPECT_EQ(module.main().operations[1]->output()->type.quantization, Quantization::of(0.25F, -100));
  EXPECT_THAT(testing::run_step({module}, {{4, 40, -40, 400}, {3}}), ElementsAre(-97, -70, -100, 127));
}

TEST(TosaText, AnOldConvolutionKeepsItsZeroPointsAndScales) {
  for (const char* zeros :
       {"#tosa.conv_quant<input_zp = 5, weight_zp = 1>", "{input_zp = 5 : i32, weight_zp = 1 : i32}"}) {
    const Module module = opened(fmt::format(R"(
      !w = tensor<2x1x1x1x!quant.uniform<i8<-127:127>:f32:0, {{0.5:1,0.25:1}}>>
      %w = "tosa.const"() {{value = dense<"0x03FE"> : tensor<2x1x1x1xi8>}} : () -> !w
      %y = "tosa.conv2d"(%x, %w, %b) {{dilation = [1, 1], pad = [0, 0, 0, 0], quantization_info = {}, stride = [1, 1]}}
          : (tensor<1x1x1x1xi8>, !w, tensor<2xi32>) -> tensor<1x1x1x2xi32>)",
                                             zeros));
    EXPECT_THAT(module.main().operations[0]->input(1)->type.quantization.scales, ElementsAre(0.5, 0.25));
    EXPECT_THAT(testing::run_step({module}, {{15}, {100, 200}}), ElementsAre(120, 170));
  }
}

TEST(Dot, NamesStayText) {
  const std::string dot = dot_text(text::parse(R"(
    %x = input : i32[1] name "a\"]; b\\N &lt;"
    %y = tosa.abs %x
    output %y)")
                                       .main());
  EXPECT_THAT(dot, HasSubstr(R"(label="input\na\"]; b\\N &amp;lt;"])"));
  EXPECT_THAT(dot, HasSubstr(R"(input0 -> operation0 [label="i32[1]"])"));
}

}  // namespace
}  // namespace npuscope
