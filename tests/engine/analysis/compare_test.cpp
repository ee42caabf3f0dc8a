#include "analysis/compare.h"

#include <gmock/gmock.h>

#include "analysis/layer_constants.h"
#include "analysis/layer_costs.h"
#include "analysis/resolver.h"
#include "analysis/table_error.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

ComparedFile source_of(const std::string& text) { return {"source", session_of(text).stages().front().step}; }

// As if it came from elsewhere: only the file's bytes are kept.
ComparedFile compiled(const std::string& text, const Options& options = {}) {
  const Session file("compiled", session_of(text, options).run_all().step.program->file, options);
  return {file.name(), file.stages().front().step};
}

Comparison compared(const ComparedFile& first, const ComparedFile& second) {
  return compare_files(first, second, seeded_frames(first.step.module.main()));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::vector<std::string> distinct_titles(const std::vector<LayerLabel>& labels) {
  std::vector<std::string> titles;
  for (const LayerLabel& label : labels) {
    if (titles.empty() || titles.back() != title_of(label.operations)) {
      titles.push_back(title_of(label.operations));
    }
  }
  return titles;
}

std::vector<std::string> classifier_titles() {
  return {"#1 tfl.conv_2d + #2 tfl.logistic", "#3 tfl.add", "#4 tfl.average_pool_2d", "#5 tfl.fully_connected",
          "#6 tfl.softmax"};
}

TEST(Dataflow, FollowsValuesThroughTheCpu) {
  const Module module = compiled(small_classifier(), {.ignore_ops = {"ADD", "SOFTMAX"}}).step.module;
  const Dataflow flow = recover_dataflow(module);
  check_order(flow.graph);
  std::vector<std::string> titles;
  TensorRef previous = flow.graph.inputs.front();
  for (const OperationRef& operation : flow.graph.operations) {
    titles.push_back(operation->op.title());
    EXPECT_EQ(operation->input(), previous);
    EXPECT_EQ(operation->stays_on_cpu.has_value(), !flow.layers[operation->id].stream);
    previous = operation->output();
  }
  EXPECT_THAT(titles, ElementsAre("CONV 3×3 + table", "tfl.add", "AVERAGE_POOL 2×2", "CONV 1×1", "tfl.softmax"));
  EXPECT_EQ(previous, flow.graph.outputs.front());
  EXPECT_THAT(resolver_calls(module), ElementsAre("AddEthosU()", "AddAdd()", "AddSoftmax()"));
}

TEST(Dataflow, DecodesALayersWeightsAndTable) {
  const Graph source = source_of(small_classifier()).step.module.main();
  const Dataflow flow = recover_dataflow(compiled(small_classifier()).step.module);
  const LayerWeights decoded = weights_of(flow, flow.layers.front()).value_or(LayerWeights());
  const Array weights = decoded.weights.value_or(Array());
  const Operation& convolution = *source.operations[1];
  EXPECT_EQ(weights.shape, convolution.input(1)->shape());
  EXPECT_EQ(weights.as<std::int64_t>(), convolution.constant_input(1));
  EXPECT_EQ(decoded.biases.as<std::int64_t>(), convolution.constant_input(2));

  std::vector<std::int64_t> table = table_of(flow, flow.layers.front());
  const auto largest_error = [&] {
    TableCurve curve = curve_of(table, DataType::i8);
    curve.meaning = meaning_as(*source.operations[2], DataType::i8).value_or(curve.meaning);
    return table_error(curve).value_or(TableError()).largest;
  };
  EXPECT_NEAR(largest_error(), 0.5, 0.1);
  table[100] += 9;
  EXPECT_NEAR(largest_error(), 9, 0.6);
}

TEST(Compare, LabelsEveryLayerOfARightFile) {
  const Comparison comparison = compared(source_of(small_classifier()), compiled(small_classifier()));
  EXPECT_TRUE(comparison.agrees());
  EXPECT_EQ(distinct_titles(comparison.labels), classifier_titles());
}

TEST(Compare, NamesOnlyTheLayerThatIsWrongAndKeepsTheLabelsAfterIt) {
  const Comparison comparison =
      compared(source_of(small_classifier()), compiled(replaced(small_classifier(), "900,-700", "900,-9700")));
  ASSERT_EQ(comparison.layers.size(), 1);
  EXPECT_EQ(title_of(comparison.layers[0].operations), "#1 tfl.conv_2d + #2 tfl.logistic");
  EXPECT_EQ(comparison.layers[0].difference.element.back(), 1);
  EXPECT_EQ(distinct_titles(comparison.labels), classifier_titles());
}

TEST(Compare, TakesTwoSourcesOrTwoCompiledFiles) {
  const std::string altered = replaced(small_classifier(), "900,-700", "900,-9700");
  const Comparison sources = compared(source_of(small_classifier()), source_of(altered));
  ASSERT_EQ(sources.layers.size(), 1);
  EXPECT_EQ(title_of(sources.layers[0].operations), "#1 tfl.conv_2d");

  const Comparison files = compared(compiled(small_classifier()), compiled(altered));
  ASSERT_FALSE(files.layers.empty());
  EXPECT_EQ(title_of(files.layers[0].operations), "#0 CONV 3×3 + table");
}

TEST(Compare, FindsADifferenceThatNeverReachesAnOutput) {
  const std::string model = model_of("i8[1,6,6,8] scale 0.05", weights_line("filters", "[8,1,1,8]") + R"(
    %bias = constant : i32[8] scale 0.0001 = [900,-700,0,0,0,0,0,0]
    %mute = constant : i8[1,1,1,8] scale 0.002 = [9,0,9,9,9,9,9,9]
    %a = tfl.conv_2d %x, %filters, %bias : i8[1,6,6,8] scale 0.02
    %y = tfl.conv_2d %a, %mute : i8[1,6,6,1] scale 0.002)");
  const Comparison comparison = compared(source_of(model), compiled(replaced(model, "-700", "-1500")));
  EXPECT_TRUE(comparison.outputs.empty());
  ASSERT_EQ(comparison.layers.size(), 1);
  EXPECT_EQ(comparison.layers[0].operations.back()->id, 0);
}

TEST(Compare, IsNotMisledBySaturatedTensors) {
  const std::string model =
      model_of("i8[1,6,6,8] scale 0.05", weights_line("filters", "[4,1,1,8]") + weights_line("more", "[4,3,3,4]") + R"(
    %bias = constant : i32[4] scale 0.0001 = [900000,900000,900000,900000]
    %a = tfl.conv_2d %x, %filters, %bias : i8[1,6,6,4] scale 0.05
    %b = tfl.conv_2d %a, %more, %bias : i8[1,6,6,4] scale 0.05
    %y = tfl.max_pool_2d %b {width = 2, height = 2})");
  const Comparison comparison = compared(source_of(model), compiled(model));
  EXPECT_TRUE(comparison.agrees());
  EXPECT_THAT(distinct_titles(comparison.labels),
              ElementsAre("#0 tfl.conv_2d", "#1 tfl.conv_2d", "#2 tfl.max_pool_2d"));
}

TEST(Compare, RefusesAnotherInterface) {
  const ComparedFile other = source_of(model_of("i8[1,5] scale 0.1", "%y = tfl.relu %x"));
  EXPECT_THAT(error_of([&] { compared(source_of(small_classifier()), other); }), HasSubstr("input 0 is i8[1,5]"));
}

TEST(LayerCosts, AddUpToTheTotal) {
  const ComparedFile one = compiled(small_classifier());
  const ComparedFile other = compiled(small_classifier(), {.accelerator = "ethos-u55-32", .ignore_ops = {"ADD"}});
  const ethosu::MemorySystem memory = session_of(small_classifier()).memory_system();
  const Timeline first = timeline_of(one.step, memory);
  const Timeline second = timeline_of(other.step, memory);

  const Comparison labelled = compared(source_of(small_classifier()), one);
  const std::vector<LayerCost> layers = layer_costs(first, labelled.second, labelled.labels);
  EXPECT_EQ(layers.size(), 5);
  std::int64_t sum = 0;
  for (const LayerCost& layer : layers) {
    sum += layer.cycles;
  }
  EXPECT_EQ(sum, first.cycles);

  const Comparison both = compared(one, other);
  EXPECT_TRUE(both.agrees());
  CostChange total;
  for (const CostChange& change : cost_changes(first, both.first, second, both.second, both.labels)) {
    total.first += change.first;
    total.second += change.second;
  }
  EXPECT_EQ(total.first, first.cycles);
  EXPECT_EQ(total.second, second.cycles);
}

}  // namespace
}  // namespace npuscope
