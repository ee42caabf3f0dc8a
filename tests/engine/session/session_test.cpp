#include <gmock/gmock.h>

#include "support/graphs.h"
#include "support/models.h"

namespace npuscope {
namespace {

using ::testing::Contains;
using testing::error_of;
using ::testing::HasSubstr;
using testing::session_of;
using testing::small_classifier;

TEST(Session, SaysWhenItChoseTheTarget) {
  Session session = session_of(small_classifier());
  session.run_all();
  EXPECT_THAT(session.warnings(), Contains(HasSubstr("this is for ethos-u55-256")));
}

TEST(Session, WarnsOfARelu6ThatTheCpuWouldGetWrong) {
  const auto warnings_with = [](const std::vector<std::string>& ignored) {
    Session session = session_of(testing::model_of("i8[4] scale 0.1", "%y = tfl.relu6 %x : i8[4] scale 0.2"),
                                 {.accelerator = "ethos-u55-32", .ignore_ops = ignored});
    session.run_all();
    return session.warnings();
  };
  EXPECT_THAT(warnings_with({"RELU6"}), Contains(HasSubstr("ignores its output's quantisation")));
  EXPECT_THAT(warnings_with({}), ::testing::IsEmpty());
}

TEST(Session, KnowsACompiledFileAndItsTarget) {
  const Session compiled("compiled",
                         session_of(small_classifier(), {.accelerator = "ethos-u65-512"}).run_all().step.program->file);
  EXPECT_TRUE(compiled.is_compiled_file());
  EXPECT_EQ(compiled.accelerator().name, "ethos-u65-512");
}

TEST(Session, RefusesOptionsThatMeanNothing) {
  const auto error_with = [](const Options& options) {
    return error_of([&] { session_of(small_classifier(), options); });
  };
  EXPECT_THAT(error_with({.ignore_ops = {"SOFTMUX"}}), HasSubstr("'softmux' is not a TFLite operator"));
  EXPECT_THAT(error_with({.disabled_passes = {"emit"}}), HasSubstr("cannot be switched off"));
  EXPECT_THAT(error_with({.disabled_passes = {"fold"}}), HasSubstr("there is no pass 'fold'"));
  EXPECT_THAT(error_with({.expose = {"nothing"}}), HasSubstr("no tensor is called 'nothing'"));
}

TEST(Session, StopsWhenAskedAndKeepsItsStages) {
  Session session = session_of(small_classifier());
  std::stop_source source;
  const Progress progress{source.get_token(), [&](std::string_view pass, std::size_t, std::size_t) {
                            if (pass == "tabulate") {
                              source.request_stop();
                            }
                          }};
  EXPECT_THROW(session.run_all(progress), Cancelled);
  EXPECT_EQ(session.stages().back().pass, "tabulate-mul-max");
  EXPECT_TRUE(session.run_all().step.program);
}

TEST(Session, AnExposedTensorIsNotFusedAway) {
  const Session session = testing::expect_exact_on_npu(small_classifier(), {.expose = {"features"}});
  EXPECT_EQ(session.stages().back().step.program->module.main().outputs.at(1)->name, "features");
}

TEST(Session, StripsAFloatInterface) {
  const std::string text = testing::model_of("f32[4]", R"(
    %q = tfl.quantize %x : i8[4] scale 0.1
    %r = tfl.relu %q
    %y = tfl.dequantize %r : f32[4])") +
                           "\nsignature \"serve\" graph 0 input \"in\" %x output \"out\" %y";
  const Session session = testing::expect_exact_on_npu(text, {.strip_float_io = true});
  const Module& module = session.stages().back().step.program->module;
  EXPECT_EQ(module.main().inputs.at(0)->name, "q");
  EXPECT_EQ(module.main().outputs.at(0)->name, "r");
  EXPECT_EQ(module.packaging->signatures.at(0).outputs.at(0).tensor, module.main().outputs[0]->id);
}

}  // namespace
}  // namespace npuscope
