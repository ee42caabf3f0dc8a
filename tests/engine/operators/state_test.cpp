#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/progress.h"
#include "operators/tfl/opaque.h"
#include "simulate/simulator.h"
#include "support/graphs.h"

// The expected values of the recurrent layers are TFLite Micro's.
namespace npuscope::testing {
namespace {

using ::testing::ElementsAre;

constexpr std::string_view lstm =
    R"(
  %x = input : i8[1,2,2] scale 0.03 zero 11
  %wi = constant : i8[2,2] scale 0.004 = [35,-58,-117,-123]
  %wf = constant : i8[2,2] scale 0.0053 = [3,114,-90,114]
  %wg = constant : i8[2,2] scale 0.0066 = [-61,-51,80,-104]
  %wo = constant : i8[2,2] scale 0.0079 = [-105,-67,77,21]
  %ri = constant : i8[2,2] scale 0.0092 = [113,3,121,-106]
  %rf = constant : i8[2,2] scale 0.0105 = [77,78,4,-54]
  %rg = constant : i8[2,2] scale 0.0118 = [10,-40,-33,-32]
  %ro = constant : i8[2,2] scale 0.0131 = [32,101,70,-70]
  %bi = constant : i32[2] = [1795,-3017]
  %bf = constant : i32[2] = [155,5904]
  %bg = constant : i32[2] = [-3125,-2641]
  %bo = constant : i32[2] = [-5431,-3450]
  %h = unwritten : i8[1,2] scale 0.007 zero -9 variable
  %c = unwritten : i16[1,2] scale 0.00048828125 variable
  %y, %h2, %c2 = tfl.unidirectional_sequence_lstm %x, %wi, %wf, %wg, %wo, %ri, %rf, %rg, %ro, none, none, none, )"
    R"(%bi, %bf, %bg, %bo, none, none, %h, %c, none, none, none, none {cell_clip = 0.8} : )"
    R"(i8[1,2,2] scale 0.007 zero -9, i8[1,2] scale 0.007 zero -9 variable, )"
    R"(i16[1,2] scale 0.00048828125 variable
  state %h, %h2
  state %c, %c2
)";

// Compiles, then runs every stage twice on the same input, and expects these outputs, one after the other.
void expect_two_frames(Session session, const Integers& input, const Integers& expected) {
  session.run_all();
  for (const Stage& stage : session.stages()) {
    const Tensor& tensor = *stage.step.module.main().inputs.front();
    const ArrayRef value = share(Array::of(tensor.element(), tensor.shape(), input));
    const std::unique_ptr<Simulator> simulator = make_simulator(stage.step);
    Integers found;
    for (int frame = 0; frame < 2; ++frame) {
      std::ranges::copy(simulator->run({value}, Keep::outputs, {}).outputs[0]->as<std::int64_t>(),
                        std::back_inserter(found));
    }
    EXPECT_EQ(found, expected) << "after " << stage.pass;
  }
}

TEST(Lstm, CarriesItsStateOnTheNpuAndOnTheCpu) {
  const std::string text = fmt::format("{}output %y", lstm);
  const Integers input{100, -70, -128, 15};
  const Integers expected{-16, 23, -10, -10, -16, 19, -9, -11};
  expect_two_frames(expect_exact_on_npu(text), input, expected);
  expect_two_frames(session_of(text, {.ignore_ops = {"UNIDIRECTIONAL_SEQUENCE_LSTM"}}), input, expected);
}

TEST(Lstm, SavesItsStateAfterTheLastCpuOperator) {
  Session session = session_of(fmt::format("{}%real = tfl.dequantize %y : f32[1,2,2]\noutput %real", lstm));
  const Operations& operations = session.run_all().step.program->module.main().operations;
  ASSERT_EQ(operations.size(), 3);
  EXPECT_TRUE(tfl::is_ethosu(*operations.back()));
}

TEST(Lstm, StaysOnTheCpuIfItsStateIsAlsoAnOutput) {
  Session session = session_of(fmt::format("{}output %y, %h2", lstm));
  const Operation& operation = *session.run_all().step.module.main().operations.front();
  EXPECT_EQ(operation.stays_on_cpu.value_or(Refusal{}).rule, "shared-state");
}

TEST(Svdf, RemembersTheLastFrame) {
  expect_two_frames(session_of(R"(
    %x = input : i8[1,2] scale 0.03 zero 11
    %features = constant : i8[2,2] scale 0.004 = [90,-40,25,110]
    %times = constant : i8[2,2] scale 0.01 = [30,-50,70,20]
    %bias = constant : i32[1] = [500]
    %m = unwritten : i8[1,4] scale 0.04 zero 5 variable
    %y, %m2 = tfl.svdf %x, %features, %times, %bias, %m {rank = 2} : )"
                               R"(i8[1,1] scale 0.05 zero -3, i8[1,4] scale 0.04 zero 5 variable
    state %m, %m2
    output %y)"),
                    {100, -70}, {-16, -19});
}

TEST(ResourceVariables, CarryOverAndGetTwoSeededFrames) {
  const Session session = session_of(R"(
    %x = input : i32[1]
    %total = tfl.var_handle {shared_name = "total"} : resource[]
    %old = tfl.read_variable %total : i32[1]
    %new = tfl.add %old, %x : i32[1]
    tfl.assign_variable %total, %new
    output %new)");
  expect_two_frames(session, {5}, {5, 10});
  EXPECT_EQ(seeded_frames(session.stages().front().step.module.main()).size(), 2);
}

TEST(State, AVariableThatNothingReadsChangesNoResult) {
  constexpr std::string_view text = R"(
    %x = input : i8[2] scale 1
    %v = unwritten : i8[2] scale 1 variable
    %twice = tfl.add %x, %x
    %y = tfl.add %x, %twice
    state %v, %twice
    output %y)";
  Session session = session_of(text);
  session.run_all();
  for (const Stage& stage : session.stages()) {
    EXPECT_THAT(run_step(stage.step, {{1, -4}}), ElementsAre(3, -12));
  }
}

constexpr std::string_view doubling_below_100 = R"(
  graph "main"
  %x = input : i32[1]
  %y = tfl.while %x {condition_graph = 1, body_graph = 2} : i32[1]
  output %y
  graph "condition"
  %a = input : i32[1]
  %limit = constant : i32[1] = [100]
  %more = tfl.less %a, %limit : bool[1]
  output %more
  graph "body"
  %b = input : i32[1]
  %twice = tfl.add %b, %b : i32[1]
  output %twice)";

TEST(While, RunsUntilItsConditionFails) {
  EXPECT_THAT(run_text(doubling_below_100, {{3}}), ElementsAre(192));
  EXPECT_THAT(run_text(doubling_below_100, {{101}}), ElementsAre(101));
}

TEST(While, CanBeCancelledAtEveryStage) {
  Session session = session_of(doubling_below_100);
  session.run_all();
  for (const Stage& stage : session.stages()) {
    std::stop_source source;
    const Progress progress{source.get_token(), [&](auto... /*report*/) { source.request_stop(); }};
    EXPECT_THROW(simulate(stage.step, {share(Array::zeros(DataType::i32, {1}))}, Keep::outputs, progress), Cancelled);
  }
}

}  // namespace
}  // namespace npuscope::testing
