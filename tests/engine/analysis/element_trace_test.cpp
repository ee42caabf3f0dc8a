#include "analysis/trace/element_trace.h"

#include <gmock/gmock.h>

#include <set>

#include "analysis/step_values.h"
#include "analysis/tensor_values.h"
#include "base/error.h"
#include "formats/text/graph_text.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

// Follows every element of every operation that can be followed. Returns their titles.
std::multiset<std::string> follow_all(const Graph& graph, const StepValues& values, const Dataflow* flow = nullptr) {
  const ValueOf value_of = [&](const Tensor& tensor) { return values.find(tensor); };
  std::multiset<std::string> followed;
  for (const OperationRef& operation : graph.operations) {
    Tracer tracer;
    try {
      tracer = flow != nullptr ? tracer_of(*flow, operation->id, value_of) : tracer_of(*operation, value_of);
    } catch (const Unsupported&) {
      continue;
    }
    const Integers simulated = values.find(*operation->output())->as<std::int64_t>();
    Integers traced(simulated.size());
    for (std::int64_t i = 0; i < std::ssize(traced); ++i) {
      traced[i] = std::stoll(tracer.trace(i).steps.back().value);
    }
    EXPECT_EQ(traced, simulated) << operation->label();
    followed.insert(operation->op.title());
  }
  return followed;
}

std::multiset<std::string> follow_first_and_last_step(const std::string& text) {
  Session session = session_of(text);
  const Step last = session.run_through("emit").step;
  const Frames frames{random_inputs(last.module.main(), 3)};
  const Step& first = session.stages().front().step;
  std::multiset<std::string> followed = follow_all(first.module.main(), values_at(first, frames));
  followed.merge(follow_all(last.module.main(), values_at(last, frames)));
  return followed;
}

TEST(ElementTrace, ShowsEachStepOfAConvolution) {
  const Module module = text::parse(R"(
    %x = input : i8[1,1,1,2]
    %w = constant : i8[1,1,1,2] = [3,-2]
    %b = constant : i32[1] = [7]
    %y = npu.conv %x, %w, %b {input_zero = 1, output_zero = 5, multiplier = 3, shift = 2, rounding = natural, clamp = [0,20]} : i8[1,1,1,1]
    output %y)");
  const StepValues values = values_at({module}, {{share(Array::of(DataType::i8, {1, 1, 1, 2}, Integers{11, 5}))}});
  const ElementTrace trace =
      tracer_of(*module.main().operations[0], [&](const Tensor& tensor) { return values.find(tensor); }).trace(0);
  std::vector<std::string> lines;
  lines.reserve(trace.steps.size());
  for (const TraceStep& step : trace.steps) {
    lines.push_back(step.name + ": " + step.detail + " = " + step.value);
  }
  EXPECT_THAT(lines, ElementsAre("Sum: 2 products, inputs less 1 = 22", "Bias: adds 7 = 29",
                                 "Multiplier: × 3, for a real 0.75 = 87", "Shift: right by 2 bits = 21.7500",
                                 "Rounding: adds +0.2500: to the nearest, ties up = 22", "Zero point: adds 5 = 27",
                                 "Clamp: from 0 to 20: cuts off 7 = 20"));
}

TEST(ElementTrace, EndsInTheSimulatedValueThroughoutAClassifier) {
  const auto followed = follow_first_and_last_step(small_classifier());
  EXPECT_THAT(followed, IsSupersetOf({"tfl.conv_2d", "tfl.logistic", "tfl.add", "tfl.average_pool_2d",
                                      "tfl.fully_connected", "npu.conv", "npu.add", "npu.sub", "npu.mul", "npu.shr",
                                      "npu.shl", "npu.clz", "npu.reduce_sum", "npu.max_pool"}));
}

TEST(ElementTrace, EndsInTheSimulatedValueForOtherKernels) {
  for (const std::string type : {"i8", "i16"}) {
    const std::string zero = type == "i8" ? " zero -3" : "";
    const std::string body = fmt::format(
        R"({2}
      %d = tfl.depthwise_conv_2d %x, %w {{stride_x = 2, activation = relu}} : {0}[1,6,3,4] scale 0.05{1}
      %p = tfl.average_pool_2d %d {{width = 3, height = 3}} : {0}[1,6,3,4] scale 0.05{1}
      %m = tfl.max_pool_2d %p {{width = 2, height = 2}} : {0}[1,6,3,4] scale 0.05{1}
      %axes = constant : i32[2] = [1,2]
      %e = tfl.mean %m, %axes {{keep_dims = true}} : {0}[1,1,1,4] scale 0.04{1}
      %s = tfl.sub %e, %x : {0}[1,6,6,4] scale 0.13{1}
      %q = tfl.quantize %s : {0}[1,6,6,4] scale 0.2
      %a = tfl.abs %q : {0}[1,6,6,4] scale 0.15{1}
      %y = tfl.mul %a, %x : {0}[1,6,6,4] scale 9{1})",
        type, zero, weights_line("w", "[1,3,3,4]"));
    EXPECT_THAT(follow_first_and_last_step(model_of(fmt::format("{}[1,6,6,4] scale 0.1{}", type, zero), body)),
                IsSupersetOf({"tfl.depthwise_conv_2d", "tfl.average_pool_2d", "tfl.max_pool_2d", "tfl.mean", "tfl.sub",
                              "tfl.quantize", "tfl.mul", "npu.depthwise", "npu.average_pool", "npu.sub", "npu.mul"}));
  }
}

TEST(ElementTrace, FollowsTheLayersOfACompiledFile) {
  Session session = session_of(small_classifier());
  const Module file = session.run_through("emit").step.program->module;
  const Dataflow flow = recover_dataflow(file);
  const auto followed = follow_all(flow.graph, values_at(file, flow, {random_inputs(file.main(), 3)}), &flow);
  EXPECT_THAT(followed, ::testing::Contains(::testing::StartsWith("CONV 3×3")));
  EXPECT_THAT(followed, ::testing::Contains(::testing::StartsWith("SHR")));
  EXPECT_GT(4 * followed.size(), 3 * flow.layers.size());
}

TEST(TensorValues, CountsSaturationAndDifferences) {
  const TensorType type{DataType::i8, {4}, Quantization::of(0.5, 1)};
  const Array previous = Array::of(DataType::i8, {4}, Integers{-128, 4, 127, 127});
  const Array reals = Array::of(DataType::f32, {4}, std::vector<double>{-64.5, 1.25, 63, 70});
  const TensorValues values =
      tensor_values(Array::of(DataType::i8, {4}, Integers{-128, 3, 127, 127}), type, &previous, &reals);
  EXPECT_THAT(values.real.values, ElementsAre(-64.5, 1, 63, 63));
  EXPECT_EQ(values.at_lowest, 1);
  EXPECT_EQ(values.at_highest, 2);
  EXPECT_THAT(values.from_previous.value_or(Series{}).values, ElementsAre(0, -1, 0, 0));
  EXPECT_THAT(values.from_float.value_or(Series{}).values, ElementsAre(0, -0.5, 0, -14));
  EXPECT_THAT(histogram_of(values.stored, 4).counts, ElementsAre(1, 0, 1, 2));
}

}  // namespace
}  // namespace npuscope::testing
