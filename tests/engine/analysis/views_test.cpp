// The data that the window's views draw, and that the command line prints.
#include <gmock/gmock.h>

#include "analysis/model_tables.h"
#include "analysis/softmax_stages.h"
#include "analysis/summary.h"
#include "analysis/timeline.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using ::testing::ElementsAre;

Session compiled_classifier(const Options& options = {}) {
  Session session = testing::session_of(testing::small_classifier(), options);
  session.run_all();
  return session;
}

TEST(TableError, ASigmoidStaysWithinHalfAStep) {
  const std::vector<ModelTable> tables = model_tables(compiled_classifier().stages());
  ASSERT_EQ(tables.size(), 2);
  const TableError sigmoid = tables.back().error.value_or(TableError());
  EXPECT_EQ(sigmoid.function, "sigmoid");
  EXPECT_EQ(tables.front().curve.meaning.function, "exp");
  ASSERT_EQ(sigmoid.input.size(), 256);
  // The input's zero point is 4, and its step 0.1.
  EXPECT_NEAR(sigmoid.input[128 + 14], 1, 1e-6);
  EXPECT_NEAR(sigmoid.ideal[128 + 14], 0.7310586, 1e-6);
  EXPECT_EQ(sigmoid.actual[128 + 14], 187.0 / 256);
  EXPECT_THAT(sigmoid.largest, ::testing::AllOf(::testing::Gt(0.45), ::testing::Lt(0.51)));
}

TEST(TableError, TheBuiltInTanhIsMeasuredOnEveryInput) {
  const Session session = testing::expect_exact_on_npu(
      testing::model_of("i16[64,64] scale 0.000244140625", "%y = tfl.tanh %x : i16[64,64] scale 0.000030517578125"));
  const TableError table = model_tables(session.stages()).at(0).error.value_or(TableError());
  EXPECT_EQ(table.error.size(), 65536);
  EXPECT_THAT(table.largest, ::testing::AllOf(::testing::Gt(1), ::testing::Lt(1.6)));
}

TEST(SoftmaxStages, FollowOneRowToItsProbabilities) {
  const Session session = compiled_classifier();
  const SoftmaxSite site = find_softmaxes(session.stages()).at(0);
  const SoftmaxTrace trace =
      trace_softmax(site, share(Array::of(DataType::i8, {1, 5}, std::vector{9, 9, 9, -128, -128})), 0);
  ASSERT_EQ(trace.stages.size(), 31);
  EXPECT_THAT(trace.stages[0].output.stored, ElementsAre(9));
  EXPECT_EQ(trace.stages[3].output.format, "i32 Q12.19");
  EXPECT_NEAR(trace.stages[3].output.real.at(0), 3, 1e-4);
  EXPECT_NEAR(trace.stages[28].output.real.at(0), 1 / 1.5, 1e-5);
  EXPECT_THAT(trace.stages[30].output.stored, ElementsAre(-43, -43, -43, -128, -128));
  EXPECT_NEAR(trace.largest_error, 1.0 / 3, 0.01);
}

TEST(Summary, CountsTheCpusConstantsAndWhatTheRuntimePlans) {
  Session session = testing::session_of(R"(
    %x = input : f32[4]
    %c = constant : f32[4] = [1,2,3,4]
    %v = unwritten : f32[100,4] variable
    %a = tfl.add %x, %c
    %y = tfl.mul %v, %a
    output %y)");
  const ProgramSummary summary = summarize(*session.run_all().step.program, session.memory_system());
  EXPECT_EQ(summary.flash_bytes, 16);
  EXPECT_EQ(summary.sram_bytes, 16 + 1600 + 1600);
}

TEST(Timeline, HasEveryCommandAndTheCpusOperatorsInOrder) {
  const Session session = compiled_classifier({.ignore_ops = {"ADD", "SOFTMAX"}, .max_sram = 3 * 288});
  const Step& step = session.stages().back().step;
  const Timeline timeline = timeline_of(step, session.memory_system());
  std::vector<std::string> work;
  for (const TimelineEntry& entry : timeline.entries) {
    EXPECT_LE(entry.end, timeline.cycles);
    if (entry.lane == TimelineEntry::Lane::npu || entry.lane == TimelineEntry::Lane::cpu) {
      work.push_back(entry.operation->op.name());
    }
  }
  EXPECT_THAT(work, ElementsAre("npu.conv", "tfl.add", "npu.average_pool", "npu.conv", "tfl.softmax"));

  const ProgramSummary summary = summarize(*step.program, session.memory_system());
  EXPECT_EQ(summary.cycles, timeline.cycles);
  EXPECT_EQ(summary.streams, 2);
  // The add's two inputs and its output, 288 bytes each.
  EXPECT_EQ(summary.sram_bytes, 3 * 288);
}

}  // namespace
}  // namespace npuscope
