#include "formats/text/graph_text.h"

#include <gmock/gmock.h>

#include "analysis/listing.h"
#include "formats/model_file.h"
#include "simulate/simulator.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using testing::error_of;
using ::testing::HasSubstr;

TEST(GraphText, EveryStepReadsBackAndComputesTheSame) {
  Session session = testing::session_of(testing::small_classifier());
  session.run_all();
  const std::vector<ArrayRef> inputs = seeded_frames(session.stages().front().step.module.main()).front();
  const Array expected = *simulate(session.stages().front().step, inputs).outputs.front();
  for (const Stage& stage : session.stages()) {
    const Module module = text::parse(listing_of(stage.step));
    const Module& original = stage.step.program ? stage.step.program->module : stage.step.module;
    EXPECT_EQ(text::print(module, text::Style::bare), text::print(original, text::Style::bare)) << stage.pass;
    EXPECT_EQ(*simulate({module}, inputs).outputs.front(), expected) << stage.pass;
  }
}

TEST(GraphText, AnyNameSurvives) {
  Module module = text::parse("%0 = input : i8[1] name \"x\"\noutput %0");
  Tensor named = *module.main().inputs[0];
  named.name = std::string("<b>\"x\"\n#@1 \\x41 \xff\0 %9", 21);
  module.graphs[0].inputs = module.graphs[0].outputs = {share(named)};
  EXPECT_EQ(text::parse(text::print(module)).main().inputs[0]->name, named.name);
}

TEST(GraphText, KeepsAnUnknownTypeAndARepeatedInput) {
  const Module module = text::parse(text::print(text::parse("%x = input : type77[1]\ninput %x\noutput %x")));
  ASSERT_EQ(module.main().inputs.size(), 2);
  EXPECT_EQ(module.main().inputs[0], module.main().inputs[1]);
  EXPECT_EQ(static_cast<int>(module.main().inputs[0]->element()), 77);
}

TEST(GraphText, ReadsAsEditorsSaveIt) {
  const Module module =
      read_model(bytes_of("\xEF\xBB\xBF# a comment\r\n\r\n%x = input : i8[ 2 ] # too\r\n\toutput %x"));
  EXPECT_EQ(module.main().outputs.at(0)->shape(), Shape{2});
}

TEST(GraphText, ErrorsGiveTheLineAndTheColumn) {
  const auto error_in = [](const std::string& line) {
    return error_of([&] { text::parse("%x = input : i8[1,2,2,4]\n" + line + "\noutput %x"); });
  };
  EXPECT_EQ(error_in("%y = npu.abs %z"), "line 2, column 14: %z is not defined above.");
  EXPECT_THAT(error_in("%y = npu.frob %x"), HasSubstr("column 6: 'npu.frob' is not an operator"));
  EXPECT_THAT(error_in("%y = npu.abs %x {rounding = up}"), HasSubstr("rounding is one of: twice, truncate, natural"));
  EXPECT_THAT(error_in("%y = npu.abs %x : i8[1,2,2,5]"), HasSubstr("its inputs give [1,2,2,4]"));
  EXPECT_THAT(error_in("%c = constant : i8[1] = [200]"), HasSubstr("does not fit i8"));
  EXPECT_THAT(error_in("%c = constant : bool[1] = [256]"), HasSubstr("does not fit bool"));
  EXPECT_THAT(error_in("%y = view.pad %x {before = [0,0,0,1], after = [0,0,0,0], value = 128}"),
              HasSubstr("the padding's value 128 does not fit i8"));
  EXPECT_THAT(error_in("%y = tfl.tanh %x, %x"), HasSubstr("it has 2 inputs, but takes 1"));
  EXPECT_THAT(error_in("%v = unwritten : i8[16] scale 1 zero 3 variable\nstate %v, %x"), HasSubstr("differ in type"));
  EXPECT_THAT(error_in("%y = npu.abs %x : i8[1,2,2,4] variable\nstate %y, %y"), HasSubstr("not an unwritten variable"));
  EXPECT_THAT(error_in("%c = constant : i8[2] = @7"), HasSubstr("@7 is not defined"));
  EXPECT_THAT(error_in("%x = input : i8[1]"), HasSubstr("%x is defined twice"));
  EXPECT_THAT(error_in("%y = input : i8[65536,65536]"), HasSubstr("past the limit"));
  EXPECT_THAT(error_in("npuscope 2"), HasSubstr("version 2"));
  EXPECT_THAT(error_of([] { text::parse("%x = input : i8[1]"); }), HasSubstr("ends before"));
}

}  // namespace
}  // namespace npuscope
