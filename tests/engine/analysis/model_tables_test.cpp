#include "analysis/model_tables.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "analysis/benches.h"
#include "analysis/compare.h"
#include "analysis/flattened_inputs.h"
#include "analysis/softmax_errors.h"
#include "analysis/watch_tensors.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view two_sigmoids = R"(
    %a = input : i8[1,4] scale 0.05
    %b = input : i8[1,4] scale 0.8
    %fine = tfl.logistic %a : i8[1,4] scale 0.00390625 zero -128
    %coarse = tfl.logistic %b : i8[1,4] scale 0.00390625 zero -128
    output %fine, %coarse)";

Session compiled(std::string_view text) {
  Session session = session_of(text);
  session.run_all();
  return session;
}

ArrayRef row_of(const Integers& values) { return share(Array::of(DataType::i8, {1, std::ssize(values)}, values)); }

TEST(ModelTables, ACoarseInputComesFirstThoughItsEntriesAreAsGood) {
  const std::vector<ModelTable> tables = model_tables(compiled(two_sigmoids).stages());
  ASSERT_EQ(tables.size(), 2);
  // 256 × sigmoid(0.8 k) rounds to 0, 1, 2, 5, 10, 21, 43, 79, 128, 177, 213, 235, 246, 251, 254 and 255.
  const ModelTable& worst = tables.front();
  EXPECT_THAT(worst.layer, HasSubstr("#1 tfl.logistic"));
  EXPECT_EQ(worst.levels, 16);
  EXPECT_EQ(worst.widest_gap, 49);
  EXPECT_LT(worst.table_error / worst.step, 0.6);
  EXPECT_NEAR(worst.error_with_rounding, 1 / (1 + std::exp(-0.4)) - 0.5, 1e-6);
  EXPECT_LT(tables.back().loss(), 0.01);
}

TEST(ModelTables, CountsTheDataOfEveryFrame) {
  const Session session = compiled(two_sigmoids);
  const std::vector<ModelTable> tables = model_tables(session.stages());
  const std::vector<TableUse> uses =
      table_uses(lowered_module(session.stages()), tables,
                 {{row_of({5, 5, 5, 5}), row_of({0, 0, 1, 0})}, {row_of({5, 5, 5, 5}), row_of({0, 0, 0, 1})}});
  EXPECT_EQ(uses[0].counts[128], 6);
  EXPECT_EQ(uses[0].counts[129], 2);
  EXPECT_EQ(uses[0].levels, 2);
  const double error = 177.0 / 256 - 1 / (1 + std::exp(-0.8));
  EXPECT_NEAR(uses[0].largest, error, 1e-7);
  EXPECT_NEAR(uses[0].mean, error / 4, 1e-7);
  EXPECT_EQ(uses[1].counts[133], 8);
  EXPECT_THAT(table_csv(tables[0], uses[0]), HasSubstr("\n0,0,0,0.5,0.5,0,0,6\n"));
}

TEST(ModelTables, AFusedTableAndASoftmaxsSeeWhatTheSourceComputes) {
  const Session session = compiled(small_classifier());
  const Module& source = session.stages().front().step.module;
  const std::vector<ModelTable> tables = model_tables(session.stages());
  const std::vector<std::vector<ArrayRef>> frames{random_inputs(source.main(), 3)};
  const std::vector<TableUse> uses = table_uses(lowered_module(session.stages()), tables, frames);
  ASSERT_EQ(tables.size(), 2);
  for (std::size_t i = 0; i < 2; ++i) {
    const bool is_softmax = tables[i].curve.output_type == DataType::i32;
    EXPECT_EQ(tables[i].source->op.name(), is_softmax ? "tfl.softmax" : "tfl.logistic");
    EXPECT_EQ(tables[i].step, 0x1p-8);
    const Integers values = value_in_last_frame(source, tables[i].source->input(), frames)->as<std::int64_t>();
    Integers counts(256);
    for (const std::int64_t value : values) {
      ++counts[is_softmax ? 255 + value - std::ranges::max(values) : 128 + value];
    }
    EXPECT_EQ(uses[i].counts, counts);
  }
}

TEST(ModelTables, ACompiledFileGivesTheSameCurvesAndWithItsSourceTheSameErrors) {
  for (const std::string& text :
       {small_classifier(), model_of("i16[1,64] scale 0.0002", "%y = tfl.tanh %x : i16[1,64] scale 0.000030517578125"),
        model_of("i16[1,64] scale 0.0002", "%y = tfl.softmax %x {beta = 1} : i16[1,64] scale 0.000030517578125")}) {
    const Session source = compiled(text);
    const Session file("compiled", source.stages().back().step.program->file);
    const Comparison comparison =
        compare_files({"source", source.stages().front().step}, {"file", file.stages().front().step},
                      seeded_frames(source.stages().front().step.module.main()));
    const std::vector<ModelTable> own = model_tables(source.stages());
    const std::vector<ModelTable> labelled = model_tables(comparison.second, comparison.labels);
    ASSERT_EQ(labelled.size(), own.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
      EXPECT_EQ(labelled[i].layer, own[i].layer);
      EXPECT_TRUE(labelled[i].curve.outputs == own[i].curve.outputs);
      EXPECT_DOUBLE_EQ(labelled[i].table_error, own[i].table_error);
    }
    for (const ModelTable& bare : model_tables(comparison.second, {})) {
      EXPECT_EQ(bare.error.has_value(), bare.curve.is_built_in);
    }
  }
}

TEST(FlattenedInputs, ScoresBesideBoxesKeepTwoLevels) {
  const auto found = [](const std::string& scale) {
    return flattened_inputs(session_of(fmt::format(R"(
      %boxes = input : i8[1,4] scale {0} zero -128
      %scores = input : i8[1,4] scale 0.00390625 zero -128
      %q = tfl.quantize %scores : i8[1,4] scale {0} zero -128
      %y = tfl.concatenation %boxes, %q {{axis = 1}} : i8[1,8] scale {0} zero -128
      output %y)",
                                                   scale))
                                .stages()
                                .front()
                                .step.module.main());
  };
  const std::vector<FlattenedInput> flat = found("1.25");
  ASSERT_EQ(flat.size(), 1);
  EXPECT_EQ(flat[0].input, 1);
  EXPECT_EQ(flat[0].levels, 2);
  EXPECT_TRUE(found("0.005").empty());
}

TEST(Benches, EveryUsualTableIsCloseToFloatOrSaysWhyThereIsNone) {
  for (const std::string& function : TableBench::functions()) {
    const ModelTable table = lower_on_bench(TableBench::usual(function, DataType::i8));
    EXPECT_LT(table.table_error / table.step, 1.6) << function;
  }
  EXPECT_TRUE(lower_on_bench(TableBench::usual("tanh", DataType::i16)).curve.is_built_in);
  EXPECT_THAT(error_of([] { lower_on_bench(TableBench::usual("leaky_relu", DataType::i16)); }), HasSubstr("no table"));
  EXPECT_THAT(error_of([] { lower_on_bench(TableBench::usual("gelu", DataType::i16)); }), HasSubstr("CPU"));
  EXPECT_THAT(error_of([] { lower_on_bench(TableBench{.input_zero = 200}); }), HasSubstr("does not fit"));
}

TEST(Benches, ReadsATypedRow) {
  const SoftmaxBench bench{.scale = 0.5, .zero = 3};
  const TypedRow row = read_row("[1, -2.6; +0 1e9]", bench, false);
  EXPECT_THAT(row.values->as<std::int64_t>(), ElementsAre(5, -2, 3, 127));
  EXPECT_EQ(row.clipped, 1);
  EXPECT_THAT(error_of([&] { read_row("1 2x", bench, false); }), HasSubstr("value 2"));
  EXPECT_THAT(error_of([&] { read_row("1.5", bench, true); }), HasSubstr("not an integer"));
  EXPECT_THAT(error_of([&] { read_row(" , ", bench, true); }), HasSubstr("empty"));
}

TEST(SoftmaxErrors, EachStageIsSetAgainstItsValueInFloat) {
  for (const SoftmaxBench& bench :
       {SoftmaxBench{.scale = 0.125, .zero = 9, .beta = 2}, SoftmaxBench{DataType::u8, DataType::u8, 0.125, 128, 2},
        SoftmaxBench{DataType::i8, DataType::i16, 0.125, 0, 2},
        SoftmaxBench{DataType::i16, DataType::i16, 0x1p-12, 0, 2}}) {
    const SoftmaxTrace trace = trace_softmax(lower_on_bench(bench, 3), read_row("1 0.5 0", bench, false).values, 0);
    const SoftmaxErrors errors = softmax_errors(trace);
    std::map<std::string, double> ideal;
    for (std::size_t i = 0; i < trace.stages.size(); ++i) {
      ideal[trace.stages[i].output.name] = errors.stages[i].ideal.back();
    }
    const double sum = 1 + std::exp(-1) + std::exp(-2);
    EXPECT_NEAR(ideal.at("e"), std::exp(-2), 1e-7);
    EXPECT_NEAR(ideal.at("sum"), sum, 1e-7);
    EXPECT_NEAR(ideal.at("reciprocal"), 1 / sum, 1e-7);
    EXPECT_NEAR(ideal.at("scaled"), std::exp(-2) / sum, 1e-7);
    EXPECT_NEAR(errors.stages.back().largest, trace.largest_error * trace.stages.back().operation->output()->scale(),
                1e-12);
    ASSERT_EQ(errors.newton.size(), bench.input_type == DataType::i16 ? 0 : 4);
    if (!errors.newton.empty()) {
      // Each step squares the residue, until the format runs out.
      const double d = sum / 2;
      const double bits = -std::log2(std::abs((48 - 32 * d) / 17 * d - 1));
      EXPECT_NEAR(errors.newton[0].correct_bits, bits, 1e-3);
      EXPECT_NEAR(errors.newton[1].correct_bits, 2 * bits, 1e-2);
      EXPECT_NEAR(errors.newton[2].correct_bits, 4 * bits, 1e-2);
      EXPECT_GT(errors.newton[3].correct_bits, 26);
      EXPECT_NEAR(trace.stages[errors.newton[0].stage].inputs.at(1).real.at(0), 48.0 / 17, 1e-8);
    }
  }
}

}  // namespace
}  // namespace npuscope
