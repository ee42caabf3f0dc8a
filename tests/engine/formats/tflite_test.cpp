#include "formats/tflite/tflite.h"

#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "formats/model_file.h"
#include "formats/text/graph_text.h"
#include "operators/tfl/opaque.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using testing::error_of;
using ::testing::HasSubstr;

Bytes classifier_file() { return tflite::write(text::parse(testing::small_classifier())); }

TEST(Tflite, AModelIsWrittenAndReadBackWhole) {
  const Module module = text::parse(testing::small_classifier());
  EXPECT_EQ(text::print(tflite::read(classifier_file()), text::Style::bare), text::print(module, text::Style::bare));
  EXPECT_EQ(tflite::write(tflite::read(classifier_file())), classifier_file());
}

TEST(Tflite, AnUnknownOperatorIsKeptAndNotGuessedAt) {
  const Module module = tflite::read(tflite::write(text::parse(R"(
    %x = input : i8[4]
    %y = tfl.opaque %x, none {builtin = "custom", custom_code = "Mine", custom_options = hex "0102"} : f32[2]
    output %y)")));
  const Operation& operation = *module.main().operations.at(0);
  EXPECT_EQ(operation.op.title(), "custom.Mine");
  EXPECT_EQ(operation.op.as<tfl::Opaque>()->custom_options, (Bytes{1, 2}));
  EXPECT_EQ(operation.inputs.at(1), nullptr);
  EXPECT_THAT(error_of([&] { testing::run_step({module}, {{1, 2, 3, 4}}); }),
              HasSubstr("operator 0 (custom.Mine 'y'): npuscope cannot simulate"));
}

TEST(Tflite, AnEmptyConstantIsAConstant) {
  const Module module = tflite::read(tflite::write(
      text::parse(testing::model_of("i8[2] scale 1", "%axes = constant : i32[0] = []\n%y = tfl.mean %x, %axes"))));
  EXPECT_EQ(testing::run_step({module}, {{3, -4}}), (std::vector<double>{3, -4}));
}

TEST(Tflite, WhatIsNotAModelIsNamed) {
  EXPECT_EQ(error_of([] { read_model({}); }), "the file is empty.");
  EXPECT_THAT(error_of([] { read_model(bytes_of("hello, world")); }), HasSubstr("not those of a model"));
  EXPECT_THAT(error_of([] { read_model(bytes_of("....TOSA....")); }), HasSubstr("it starts as a TOSA flatbuffer"));
}

TEST(Tflite, AFileCutAnywhereIsRefused) {
  const Bytes file = classifier_file();
  // The last bytes are padding.
  for (std::size_t size = 0; size + 16 < file.size(); size += 7) {
    const Bytes cut(file.begin(), file.begin() + static_cast<std::ptrdiff_t>(size));
    EXPECT_THROW(read_model(cut), InputError) << size;
  }
}

TEST(Tflite, ADamagedFileIsRefusedOrCompiled) {
  const Bytes whole = classifier_file();
  std::mt19937 random(1);
  int refused = 0;
  constexpr int attempts = 600;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    Bytes file = whole;
    file[random() % file.size()] = static_cast<std::uint8_t>(attempt % 2 == 0 ? random() : random() % 4);
    // Any other exception fails the test.
    refused += error_of([&] { Session("damaged", file).run_all(); }) == "no error" ? 0 : 1;
  }
  EXPECT_GT(refused, attempts / 10);
  EXPECT_LT(refused, attempts);
}

}  // namespace
}  // namespace npuscope
