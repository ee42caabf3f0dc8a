#include <gmock/gmock.h>

#include "operators/npu/kernel.h"
#include "operators/tosa/binary.h"
#include "operators/tosa/layout.h"
#include "session/pipeline.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using ::testing::HasSubstr;
using testing::small_classifier;

// The usual pipeline, with `tamper` applied to what one pass returns.
Pipeline with_fault(const std::string& name, const std::function<void(Step&, Record&)>& tamper) {
  Pipeline pipeline = ethosu_pipeline();
  Pass& pass = *std::ranges::find(pipeline, name, &Pass::name);
  pass.run = [tamper, run = pass.run](const Step& step, const PassContext& context, Record& record) {
    Step result = run(step, context, record);
    tamper(result, record);
    return result;
  };
  return pipeline;
}

// Changes the kernel that the pass added last, in its graph and in its record alike.
Pipeline with_wrong_kernel(const std::string& name, const std::function<void(npu::Kernel&, Promise&)>& change) {
  return with_fault(name, [change](Step& step, Record& record) {
    Rewrite& rewrite = record.rewrites.back();
    OperationRef& added = *std::ranges::find_if(
        rewrite.added, [](const OperationRef& operation) { return operation->op.as<npu::Kernel>() != nullptr; });
    Operation wrong = *added;
    npu::Kernel kernel = *wrong.op.as<npu::Kernel>();
    change(kernel, rewrite.promise);
    wrong.op = kernel;
    const OperationRef right = std::exchange(added, share(wrong));
    std::ranges::replace(step.module.graphs[0].operations, right, added);
  });
}

Pipeline with_wrong_plan(const std::string& name, const std::function<void(Plan&)>& change) {
  return with_fault(name, [change](Step& step, Record&) {
    Plan plan = *step.plan;
    change(plan);
    step.plan = std::make_shared<const Plan>(plan);
  });
}

Verification verified(const std::string& text, Pipeline pipeline, const std::vector<double>& input = {}) {
  Session session = testing::session_of(text, std::move(pipeline));
  session.run_all();
  const Graph& graph = session.stages().front().step.module.main();
  auto frames = seeded_frames(graph);
  if (!input.empty()) {
    frames[0][0] = share(Array::of(DataType::i8, graph.inputs[0]->shape(), input));
  }
  return verify(session.stages(), frames);
}

constexpr std::string_view doubling = R"(
    %x = input : i8[1,1,4,1] scale 1
    %r = tfl.relu %x
    %w = constant : i8[1,1,1,1] scale 0.5 = [4]
    %y = tfl.conv_2d %r, %w : i8[1,1,4,1] scale 1 name "double"
    output %y)";

TEST(Verify, NamesThePassTheOperatorAndTheFirstElementOfAWrongMultiplier) {
  const Verification result =
      verified(std::string(doubling),
               with_wrong_kernel("lower-convolutions",
                                 [](npu::Kernel& kernel, Promise&) { kernel.multipliers[0].value += 1U << 24; }),
               {1, 5, 40, 60});
  ASSERT_TRUE(result.breach);
  EXPECT_EQ(result.breach->pass, "lower-convolutions");
  EXPECT_EQ(result.breach->source->id, 1);
  EXPECT_EQ(
      result.breach->message,
      "pass lower-convolutions: operator 1 (tfl.conv_2d 'double'): the rewrite promised to be exact, and does not "
      "hold: in 'double', element [0,0,2,0] is 81, not 80 (2 of 4 differ, by up to 2).");
}

TEST(Verify, TriesEveryInputOfATable) {
  const Verification result = verified(
      testing::model_of("i8[1] scale 0.05", "%y = tfl.tanh %x : i8[1] scale 0.0078125"),
      with_wrong_kernel("tabulate", [](npu::Kernel& kernel, Promise&) { kernel.table.entries[128 + 17] += 1; }), {0});
  ASSERT_TRUE(result.breach);
  EXPECT_THAT(result.breach->message, HasSubstr("does not hold for 'x' = 17"));
}

TEST(Verify, TriesEveryPairOfABroadcastSum) {
  const std::string text =
      testing::model_of("i8[3,2] scale 1", "%b = input : i8[2] scale 1\n%y = tfl.add %x, %b : i8[3,2] scale 2");
  // Only −128 + −128 and −128 + −127 reach the lowest value.
  const Verification result = verified(
      text, with_wrong_kernel("lower-arithmetic", [](npu::Kernel& kernel, Promise&) { kernel.clamp = {-127, 127}; }));
  ASSERT_TRUE(result.breach);
  EXPECT_THAT(result.breach->message, HasSubstr("'x' = -12"));
}

TEST(Verify, SweepsALargerInputThatHasFewerAxes) {
  const std::string text =
      testing::model_of("i8[3,4,2] scale 1", "%b = input : i8[1,3,4,1] scale 1\n%y = tfl.add %x, %b");
  const Verification result = verified(text, ethosu_pipeline());
  EXPECT_FALSE(result.breach);
  EXPECT_EQ(std::ranges::find(result.passes, "lower-arithmetic", &PassVerdict::pass)->exhaustive, 1);
}

TEST(Verify, DoesNotCallASweepThatWasCutShortExhaustive) {
  Session session = testing::session_of(
      testing::model_of("i8[64] scale 1", "%b = input : i8[64] scale 1\n%y = tfl.add %x, %b"), ethosu_pipeline());
  session.run_all();
  const auto exhaustive_within = [&](std::int64_t rounds) {
    const Verification result =
        verify(session.stages(), seeded_frames(session.stages().front().step.module.main()), {}, rounds);
    return std::ranges::find(result.passes, "lower-arithmetic", &PassVerdict::pass)->exhaustive;
  };
  EXPECT_EQ(exhaustive_within(65536 / 64), 1);
  EXPECT_EQ(exhaustive_within((65536 / 64) - 1), 0);
}

TEST(Verify, HoldsAnInexactRewriteToItsBound) {
  const auto off_by = [](int steps) {
    return verified(small_classifier(),
                    with_wrong_kernel("lower-convolutions", [steps](npu::Kernel& kernel, Promise& promise) {
                      kernel.output_zero += steps;
                      promise = Promise::within(1, "for the test");
                    }));
  };
  const Verification within = off_by(1);
  EXPECT_FALSE(within.breach);
  EXPECT_FALSE(within.exact);
  EXPECT_EQ(off_by(2).breach.value().pass, "lower-convolutions");
}

TEST(Verify, CatchesAChangeThatThePassDidNotRecord) {
  Pipeline pipeline =
      with_wrong_kernel("lower-pools", [](npu::Kernel& kernel, Promise&) { kernel.multipliers[0].shift += 1; });
  Pass& pass = *std::ranges::find(pipeline, "lower-pools", &Pass::name);
  pass.run = [run = pass.run](const Step& step, const PassContext& context, Record&) {
    Record hidden;
    return run(step, context, hidden);
  };
  EXPECT_THAT(verified(small_classifier(), pipeline).breach.value().message,
              HasSubstr("pass lower-pools: operator 4 (tfl.average_pool_2d 'pooled'): the step departs"));
}

TEST(Verify, NamesAStaleRead) {
  const Verification result = verified(small_classifier(), with_wrong_plan("allocate", [](Plan& plan) {
                                         // The input is still needed by the add, after the convolution has written its
                                         // own buffer.
                                         plan.buffers[plan.tasks[1].outputs[0].buffer].address =
                                             plan.buffers[0].address;
                                       }));
  EXPECT_THAT(
      result.breach.value().message,
      ::testing::ContainsRegex("pass allocate: .*it reads 'x' at address [0-9]+, which 'gate' has overwritten"));
}

TEST(Verify, MissesNoTableLoad) {
  const Verification result =
      verified(small_classifier(), with_wrong_plan("schedule", [](Plan& plan) {
                 std::erase_if(plan.tasks, [](const Task& task) { return task.kind == Task::Kind::load_table; });
               }));
  EXPECT_THAT(result.breach.value().message, ::testing::ContainsRegex("pass schedule: .*its table is not in slot"));
}

TEST(Verify, ExecutesTheBytesThatAreExported) {
  const Verification result = verified(
      small_classifier(), with_fault("emit", [](Step& step, Record&) {
        Bytes file = step.program->file;
        const Bytes& records = step.plan->tasks[1].weights->scales[0];
        std::ranges::search(file, records)[1] ^= 0x40;
        step.program = std::make_shared<const Program>(*Session("altered", file).stages().front().step.program);
      }));
  EXPECT_THAT(result.breach.value().message,
              ::testing::ContainsRegex("pass emit: operator 1 .* departs from the plan"));
}

TEST(Verify, RunsAStepAgainThatChangesOnlyAState) {
  const std::string text = R"(
    %x = input : i8[8] scale 1
    %sum = unwritten : i8[8] scale 1 variable
    %y = tfl.add %x, %sum
    state %sum, %y
    output %y)";
  const auto forget = [](Step step, const PassContext& /*context*/, Record& /*record*/) {
    State& state = step.module.graphs[0].states[0];
    state.after = state.before;
    return step;
  };
  EXPECT_FALSE(verified(text, ethosu_pipeline()).breach);
  EXPECT_THAT(verified(text, {{.name = "forget", .run = forget}}).breach.value().message,
              ::testing::ContainsRegex("pass forget: .*departs from the one before it"));
}

TEST(Verify, AModelThatLeansOnItsOwnMemoryPlanIsRefused) {
  const std::string text = R"(
    %x = input : i8[16] scale 1 at 0
    %alias = unwritten : i8[16] scale 1 at 0
    %y = tfl.add %alias, %alias : i8[16] scale 1 at 16
    output %y)";
  EXPECT_THAT(testing::error_of([&] { verified(text, ethosu_pipeline()); }), HasSubstr("nothing writes 'alias'"));
}

TEST(Verify, SaysWhereAnOperatorHadNoResult) {
  const std::string text = testing::model_of(
      "i8[2] scale 1", "%i = constant : i32[1] = [1]\n%n = tfl.cast %x : i32[2]\n%y = tfl.gather %i, %n");
  EXPECT_THAT(verified(text, ethosu_pipeline(), {0, 0}).not_checked, ::testing::IsEmpty());
  EXPECT_THAT(verified(text, ethosu_pipeline(), {0, 9}).not_checked, ::testing::ElementsAre(HasSubstr("tfl.gather")));
}

TEST(Verify, BlamesNoRewriteForARuleThatTheInputBreaks) {
  const std::string text = testing::model_of("i8[2] scale 1", "%y = tosa.logical_left_shift %x, %x");
  const auto shift_nothing = [](Rewriter& rewriter, const Op<tosa::Binary>& op) {
    rewriter.replace(rewriter.add(tosa::Identity{}, {op.input()}, op.output()->type));
  };
  const Pipeline pipeline{{.name = "shift-nothing", .run = for_each<tosa::Binary>(shift_nothing)}};
  EXPECT_TRUE(verified(text, pipeline, {0, 1}).breach);
  const Verification broken = verified(text, pipeline, {0, 9});
  EXPECT_FALSE(broken.breach);
  EXPECT_THAT(broken.not_checked, ::testing::ElementsAre(HasSubstr("tosa.logical_left_shift")));
}

TEST(Verify, AsksForOtherInputsIfTheseWouldStopTheNpu) {
  const std::string text = testing::model_of("i8[2] scale 1", "%y = tosa.logical_left_shift %x, %x");
  EXPECT_FALSE(verified(text, ethosu_pipeline(), {0, 3}).breach);
  EXPECT_THAT(testing::error_of([&] { verified(text, ethosu_pipeline(), {0, -9}); }),
              ::testing::ContainsRegex("tosa.logical_left_shift.* has no result for these inputs"));
}

TEST(Verify, SaysWhatItCouldNotCheckAndChecksTheRest) {
  const std::string text = testing::model_of("i8[8] scale 0.1", R"(
    %u = tfl.opaque %x {builtin = "custom", custom_code = "Mine"} : i8[8] scale 0.1
    %y = tfl.mul %u, %u)");
  const Verification result = verified(text, ethosu_pipeline());
  EXPECT_FALSE(result.breach);
  EXPECT_THAT(result.not_checked, ::testing::ElementsAre("operator 0 (custom.Mine 'u')"));
  EXPECT_TRUE(
      verified(text, with_wrong_kernel("lower-arithmetic", [](npu::Kernel& kernel, Promise&) { ++kernel.output_zero; }))
          .breach);
}

TEST(Verify, BlamesNoPassForRepeatingWhatHadNoResult) {
  Session session = testing::session_of(R"(
    %x = input : i16[1,64]
    %m = constant : i32[1] = [1073741824]
    %s = constant : i8[1] = [4]
    %xz = constant : i16[1] = [0]
    %yz = constant : i32[1] = [0]
    %wide = tosa.rescale %x, %m, %s, %xz, %yz : i32[1,64]
    %y = tosa.reduce_max %wide {axis = 1} : i32[1,1]
    output %y, %wide)");
  session.run_all();
  const auto frames = seeded_frames(session.stages().front().step.module.main());
  EXPECT_THAT(testing::error_of([&] { verify(session.stages(), frames); }),
              HasSubstr("operator 0 (tosa.rescale 'wide') has no result for these inputs"));
}

}  // namespace
}  // namespace npuscope
