#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "analysis/model_tables.h"
#include "base/files.h"
#include "graph/diff.h"
#include "session/pipeline.h"
#include "support/graphs.h"

namespace npuscope {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using testing::error_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::run_step;
using testing::session_of;

// FlexBuffer maps, as Python's flatbuffers writes them.
constexpr std::string_view k_is_2 = "6b0001030101010204022401";
constexpr std::string_view k_is_text = "6b0001780001060101010714022401";
constexpr std::string_view shift_is_2 = "73686966740001070101010204022401";

std::string path_of(const std::string& name) { return NPUSCOPE_PLUGINS "/" + name + ".so"; }

Options with(const std::string& name, Options options = {}) {
  options.accelerator = "ethos-u55-128";
  options.plugins.push_back(path_of(name));
  return options;
}

std::vector<std::string> names_in(const Pipeline& pipeline) {
  std::vector<std::string> names;
  std::ranges::transform(pipeline, std::back_inserter(names), &Pass::name);
  return names;
}

std::string load_error(const std::vector<std::string>& paths) {
  return error_of([&] { pipeline_for({.plugins = paths}); });
}

Session compiled(const std::string& text, const Options& options) {
  Session session = session_of(text, pipeline_for(options), options);
  session.run_all();
  return session;
}

Verification verified(const Session& session) {
  return verify(session.stages(), seeded_frames(session.stages().front().step.module.main()));
}

const Stage& stage_of(const Session& session, const std::string& pass) {
  return *std::ranges::find(session.stages(), pass, &Stage::pass);
}

std::string probed(const std::string& name, const std::string& op = "tfl.relu") {
  return fmt::format("%x = input : i8[1,1,2,4] scale 0.5\n%{0} = {1} %x\noutput %{0}", name, op);
}

std::string custom(const std::string& code, const std::string& from, const std::string& to,
                   std::string_view options = "") {
  return fmt::format(R"(%x = input : {}
    %y = tfl.opaque %x {{builtin = "custom", custom_code = "{}", custom_options = hex "{}"}} : {}
    output %y)",
                     from, code, options, to);
}

class PluginFiles : public ::testing::Test {
 protected:
  PluginFiles() { fs::create_directories(folder); }
  ~PluginFiles() override { fs::remove_all(folder); }

  fs::path folder = fs::temp_directory_path() / fmt::format("npuscope-plugins-{}", getpid());
};

TEST(Plugins, OneThatCannotStartIsNamedWithTheCause) {
  for (const auto& [fault, cause] : std::map<std::string, std::string>{
           {"newer", "needs version 2 of the plugin interface, and this npuscope has version 1"},
           {"no_symbol", "does not export the symbol npuscope_plugin"},
           {"undefined_symbol", "defined_nowhere"},
           {"fails", "no licence was found"},
           {"empty", "adds no pass"},
           {"own_name", "'tabulate' is taken by npuscope"},
           {"bad_name", R"('My\x1bPass' is not)"},
           {"unknown_after", "after 'tabulat', and there is no such pass"},
           {"too_late", "can no longer change"},
           {"no_size", "must be its sizeof"},
           {"absent", "No such file"}}) {
    const std::string path = path_of("start_" + fault);
    EXPECT_THAT(load_error({path}), AllOf(HasSubstr("plugin '" + path + "'"), HasSubstr(cause)));
  }
  EXPECT_THAT(error_of([] { session_of(probed("y"), with("start_taken_code", with("mish"))); }),
              AllOf(HasSubstr("start_taken_code.so': the custom code 'Mish' is taken by"), HasSubstr("mish.so")));
}

TEST_F(PluginFiles, WhatIsNoLibraryIsRefused) {
  write_file(folder / "text.so", Bytes(4096, 'x'));
  EXPECT_THAT(load_error({folder / "text.so"}), HasSubstr("text.so': it is not a shared library"));
  fs::copy_file(path_of("mish"), folder / "half.so");
  fs::resize_file(folder / "half.so", 2000);
  EXPECT_THAT(load_error({folder / "half.so"}), HasSubstr("half.so': the file is cut short"));
  EXPECT_THAT(load_error({folder}), HasSubstr("it is not a file"));
}

TEST_F(PluginFiles, ABareNameIsAFileInTheCurrentFolder) {
  // The loader would find this one.
  EXPECT_THAT(load_error({"libm.so.6"}), HasSubstr("No folder is searched"));
  fs::copy_file(path_of("round_once"), folder / "libm.so.6");
  const fs::path before = fs::current_path();
  fs::current_path(folder);
  EXPECT_THAT(names_in(pipeline_for({.plugins = {"libm.so.6"}})), Contains("round-once"));
  fs::current_path(before);
}

TEST_F(PluginFiles, OneThatIsRebuiltIsLoadedAgain) {
  const Options options{.plugins = {folder / "mine.so"}};
  for (const auto& [name, pass] : {std::pair("round_once", "round-once"), std::pair("probe", "probe-late")}) {
    fs::remove(options.plugins[0]);
    fs::copy_file(path_of(name), options.plugins[0]);
    EXPECT_THAT(names_in(pipeline_for(options)), Contains(pass));
  }
  EXPECT_THAT(load_error({options.plugins[0], path_of("probe")}),
              AllOf(HasSubstr("probe.so': the pass name 'probe-early' is taken by plugin"), HasSubstr("mine.so")));
}

TEST(Plugins, PassesStandWhereTheyAsk) {
  const std::vector<std::string> names = names_in(pipeline_for(with("probe", with("probe"))));
  EXPECT_THAT(std::vector(names.begin(), names.begin() + 5),
              ElementsAre("probe-early", "probe-next", "fold-constants", "place", "probe-lowering"));
  const std::vector<std::string> rest =
      names_in(pipeline_for(with("probe", {.disabled_passes = {"fuse-activations", "probe-early"}})));
  EXPECT_EQ(rest.front(), "probe-next");
  EXPECT_EQ(*std::next(std::ranges::find(rest, "collapse-tables")), "probe-late");
  const std::vector<std::string> tosa = names_in(pipeline_for(with("probe", {.target = Options::Target::tosa})));
  EXPECT_THAT(tosa, AllOf(Contains("probe-early"), ::testing::Not(Contains("probe-lowering"))));
}

TEST(Plugins, APassSeesAttributesAndNeighbours) {
  const Session session = compiled(R"(
    %x = input : i8[1,4,4,2] scale 0.5 zero 3
    %early_describe = tfl.leaky_relu %x {alpha = 0.25}
    %next_describe = tfl.max_pool_2d %early_describe {padding = valid, width = 2}
    %late_describe = tfl.max_pool_2d %early_describe {padding = valid, height = 2, width = 3}
    output %next_describe, %late_describe)",
                                   with("probe"));
  EXPECT_THAT(
      session.warnings(),
      ElementsAre(HasSubstr("tfl.leaky_relu alpha=0.250000 from outside uses=1 is_output=0 zero=3"),
                  HasSubstr("padding=valid stride_x=1 stride_y=1 width=2 height=1 activation=none from tfl.leaky_relu "
                            "uses=2 is_output=1"),
                  HasSubstr("npu.max_pool kernel=2 to 3 ")));
}

TEST(Plugins, APassAddsConstantsAndIsDiffed) {
  const Session session = compiled(R"(
    %x = input : i8[3] scale 1
    %c = constant : i8[1] scale 1 = [5]
    %early_negate = tfl.sub %x, %c {activation = relu}
    output %early_negate)",
                                   with("probe"));
  const Graph& after = stage_of(session, "probe-early").step.module.main();
  EXPECT_EQ(after.operations.at(0)->op.name(), "tfl.add");
  const GraphDiff change = diff(session.stages().front().step.module.main(), after);
  EXPECT_EQ(std::pair(change.removed.size(), change.added.size()), std::pair(1UL, 1UL));
  EXPECT_THAT(run_step(session.stages().back().step, {{2, 7, 100}}), ElementsAre(0, 2, 95));
  EXPECT_FALSE(verified(session).breach);
}

TEST(Plugins, APassRemovesAnOperation) {
  const Session session = compiled(R"(
    %x = input : i8[3] scale 1
    %positive = tfl.abs %x
    %early_forward = tfl.quantize %positive
    %y = tfl.neg %early_forward
    output %y)",
                                   with("probe"));
  EXPECT_EQ(stage_of(session, "probe-early").step.module.main().operations.size(), 2);
  EXPECT_THAT(run_step(session.stages().back().step, {{2, -7, 0}}), ElementsAre(-2, -7, 0));
  EXPECT_FALSE(verified(session).breach);
}

TEST(Plugins, APassIsHeldToItsPromise) {
  for (const std::string part : {"early", "lowering"}) {
    const std::optional<Breach> breach = verified(compiled(probed(part + "_relu", "tfl.abs"), with("probe"))).breach;
    ASSERT_TRUE(breach);
    EXPECT_EQ(breach->pass, "probe-" + part);
  }
  const Session bounded = compiled(probed("early_slope"), with("probe"));
  EXPECT_FALSE(verified(bounded).breach);
  EXPECT_THAT(bounded.warnings(), ElementsAre(HasSubstr("off by 1 step: it leaks. --exact declines")));
  EXPECT_TRUE(verified(compiled(probed("early_slope", "tfl.abs"), with("probe"))).breach);

  const Session exact = compiled(probed("early_slope"), with("probe", {.exact = true}));
  EXPECT_EQ(stage_of(exact, "probe-early").record.declined.at(0).refusal.rule, "exact");
  EXPECT_TRUE(is_exact(exact.stages()));
}

TEST(Plugins, ALoweringTakesPartInPlacement) {
  const std::string text = R"(
    %x = input : i8[1,3,5,12] scale 0.5
    %wide = tfl.depth_to_space %x {block_size = 2}
    %rectified = tfl.relu %wide
    %y = tfl.space_to_depth %rectified {block_size = 2}
    output %wide, %y)";
  testing::expect_exact_on_npu(text, with("depth_to_space"));
  const Session off = compiled(text, with("depth_to_space", {.disabled_passes = {"lower-depth-to-space"}}));
  EXPECT_EQ(stage_of(off, "place").record.outcome, "1 of 3 on the NPU");

  const Session declined = compiled(probed("lowering_decline", "tfl.zeros_like"), with("probe"));
  EXPECT_EQ(stage_of(declined, "place").record.declined.at(0).refusal,
            (Refusal{"mood", "it is not in the mood", "Ask again."}));
}

TEST(Plugins, AnInvalidGraphIsAnErrorEvenInPlacementsTrials) {
  const auto error_for = [](const std::string& text) { return error_of([&] { compiled(text, with("probe")); }); };
  for (const auto& [fault, cause] :
       std::map<std::string, std::string>{{"cycle", "is what is being replaced"},
                                          {"unknown", "draft: 'tfl.rely' is not an operator"},
                                          {"operand", "add_operation: tfl.add: it has 1 input, but takes 2"},
                                          {"opaque", "may have side effects"},
                                          {"shape", "add_operation: view.reshape"},
                                          {"forward", "is an output of the graph"},
                                          {"twice", "has ended already"},
                                          {"unused", "nothing uses the tfl.abs"},
                                          {"handle", "not one that this callback was given"},
                                          {"reason", "the reason for an inexact promise is missing"},
                                          {"bytes", "3 bytes are given, but i8[1,1,2,4] needs 8"},
                                          {"kind", "'activation' is text, not an integer"},
                                          {"stride", "cannot be replaced by i8[1,1,1,4]"},
                                          {"throw", "an exception left its callback: oh dear"}}) {
    for (const std::string part : {"early", "lowering", "late"}) {
      EXPECT_THAT(error_for(probed(fmt::format("{}_{}", part, fault))),
                  AllOf(HasSubstr("probe.so', in its pass probe-" + part), HasSubstr("operator 0"), HasSubstr(cause)));
    }
  }
  EXPECT_THAT(error_for(probed("late_relu")), HasSubstr("probe-late: it adds tfl.relu, but the lowerings have run"));
  EXPECT_THAT(error_for("%x = input : i8[1,1,1,4] scale 1\n%late_stride = tfl.relu %x\noutput %late_stride"),
              HasSubstr("probe-late: the NPU cannot run the npu.max_pool that it adds: its stride is 4"));
}

TEST(Plugins, ASimulationServesSourcesAndCompiledFilesAndChangesNoByte) {
  const std::string text = fmt::format(R"(
    %x = input : i16[4] scale 1
    %w = constant : i16[2] = [2, 12]
    %a = tfl.opaque %x, %w {{builtin = "custom", custom_code = "SignalWindow", custom_options = hex "{}"}} : i16[4] scale 1
    %y = tfl.relu %a
    output %y)",
                                       shift_is_2);
  const std::vector<std::vector<double>> inputs{{10, 20000, -10, 5}};
  const Session session = compiled(text, with("signal_window"));
  for (const Stage& stage : session.stages()) {
    EXPECT_THAT(run_step(stage.step, inputs), ElementsAre(5, 32767, 0, 15)) << stage.pass;
  }
  EXPECT_THAT(verified(session).not_checked, IsEmpty());

  const Session plain = compiled(text, {.accelerator = "ethos-u55-128"});
  EXPECT_EQ(verified(plain).not_checked.size(), 1);
  const Bytes& file = plain.stages().back().step.program->file;
  EXPECT_EQ(file, session.stages().back().step.program->file);
  const Session reopened("compiled", file, with("signal_window"));
  EXPECT_THAT(run_step(reopened.stages().front().step, inputs), ElementsAre(5, 32767, 0, 15));
  EXPECT_THAT(error_of([&] { run_step(reopened.with({}).stages().front().step, inputs); }),
              HasSubstr("cannot simulate"));

  const Session wrong = session_of(custom("SignalWindow", "i8[1]", "i8[1]"), with("signal_window"));
  EXPECT_THAT(error_of([&] { run_step(wrong.stages().front().step, {{1}}); }),
              HasSubstr("signal_window.so': SignalWindow needs a signal"));
}

TEST(Plugins, ATableFunctionRunsOnTheNpuAndIsMeasured) {
  const std::string text = custom("Mish", "i8[4] scale 0.1", "i8[4] scale 0.03125 zero -100");
  const Session session = testing::expect_exact_on_npu(text, with("mish"));
  // Mish is -0.3034 at -1 and 0.8651 at 1.
  EXPECT_THAT(run_step(session.stages().back().step, {{-10, 0, 10, 127}}), ElementsAre(-110, -100, -72, 127));
  const std::vector<ModelTable> tables = model_tables(session.stages());
  ASSERT_EQ(tables.size(), 1);
  EXPECT_THAT(tables[0].curve.meaning.function, HasSubstr("custom.Mish"));
  EXPECT_THAT(tables[0].error->largest, AllOf(::testing::Gt(0.4), ::testing::Le(0.5)));

  const Session tosa = compiled(text, with("mish", {.target = Options::Target::tosa}));
  EXPECT_THAT(run_step(tosa.stages().back().step, {{-10, 0, 10, 127}}), ElementsAre(-110, -100, -72, 127));
}

TEST(Plugins, ATableFunctionInFloatIsNotRounded) {
  const Session session = session_of(custom("Mish", "f32[2]", "f32[2]"), with("mish"));
  EXPECT_THAT(run_step(session.stages().front().step, {{-1, 1}}),
              ElementsAre(::testing::DoubleNear(-0.3034, 1e-4), ::testing::DoubleNear(0.8651, 1e-4)));
}

TEST(Plugins, ATableFunctionTakesAParameterFromItsOptions) {
  const auto results = [](std::string_view options) {
    const Session session = compiled(custom("Power", "i8[2] scale 1", "i8[2] scale 1 zero 7", options), with("probe"));
    return run_step(session.stages().back().step, {{9, -4}});
  };
  EXPECT_THAT(results(k_is_2), ElementsAre(88, 23));
  EXPECT_THAT(results(""), ElementsAre(10, 7));
  EXPECT_THAT(error_of([&] { results(k_is_text); }), HasSubstr("probe.so': custom_option: its option 'k' is not a"));
  EXPECT_THAT(error_of([&] { results("ffff01"); }), HasSubstr("not a FlexBuffer map"));
}

TEST(Plugins, ASixteenBitTablePromisesWhatItKeeps) {
  const std::string text = custom("Mish", "i16[1,8,8,64] scale 0.001", "i16[1,8,8,64] scale 0.0001");
  const Session session = compiled(text, with("mish"));
  const int steps = stage_of(session, "tabulate-custom").record.rewrites.at(0).promise.steps;
  EXPECT_GT(steps, 0);
  const Verification result = verified(session);
  EXPECT_FALSE(result.breach);
  EXPECT_EQ(std::ranges::find(result.passes, "tabulate-custom", &PassVerdict::pass)->exhaustive, 1);
  EXPECT_NEAR(model_tables(session.stages()).at(0).error->largest, steps, 0.5);
  EXPECT_EQ(stage_of(compiled(text, with("mish", {.exact = true})), "place").record.declined.at(0).refusal.rule,
            "exact");
}

TEST(Plugins, ATableFunctionThatTheNpuCannotRunSaysWhy) {
  for (const auto& [from, to, rule] :
       {std::tuple("f32[2]", "f32[2]", "data-type"), std::tuple("i8[2] scale 1", "i16[2] scale 1", "data-type"),
        std::tuple("i16[2] scale 1", "i16[2] scale 1 zero 1", "zero-point"),
        std::tuple("i8[2] scale 1", "i8[3] scale 1", "unusual-operands")}) {
    const Session session = compiled(custom("Mish", from, to), with("mish"));
    EXPECT_EQ(stage_of(session, "place").record.declined.at(0).refusal.rule, rule) << from << " to " << to;
  }
}

}  // namespace
}  // namespace npuscope
