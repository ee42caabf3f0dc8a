#include "analysis/check_program.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "session/pipeline.h"
#include "support/graphs.h"
#include "support/models.h"

namespace npuscope::testing {
namespace {

using ::testing::HasSubstr;

TEST(CheckProgram, OurOwnFilesPassOnEveryAccelerator) {
  for (const ethosu::Accelerator& accelerator : ethosu::accelerators()) {
    Session session =
        session_of(small_classifier(), {.accelerator = std::string(accelerator.name), .ignore_ops = {"ADD"}});
    session.run_all();
    EXPECT_TRUE(session.check().empty()) << accelerator.name << ": " << session.check().front().text;
  }
}

TEST(CheckProgram, AnotherAcceleratorIsAFault) {
  Session session = session_of(small_classifier(), {.accelerator = "ethos-u55-128"});
  const std::vector<ProgramFault> faults =
      check_program(*session.run_all().step.program, {&ethosu::accelerator_named("ethos-u55-64")});
  ASSERT_EQ(faults.size(), 1U);
  EXPECT_THAT(faults[0].text, HasSubstr("compiled for ethos-u55-128"));
}

TEST(CheckProgram, ACpuOperatorMayNotWriteOverALiveTensor) {
  Session session = session_of(small_classifier(), {.ignore_ops = {"ADD"}});
  Program program = *session.run_all().step.program;
  const Operation& add = *program.module.main().operations.at(1);
  program.module.arena_offsets.at(add.output()->id) = program.module.arena_offsets.at(add.input()->id);
  const std::vector<ProgramFault> faults = check_program(program);
  ASSERT_FALSE(faults.empty());
  EXPECT_EQ(faults[0].fault.rule, "overlap");
  EXPECT_THAT(faults[0].text, HasSubstr("tfl.add"));
}

TEST(CheckProgram, AFileThatFailsIsNotWritten) {
  const auto crowd = [](const Step& step, const PassContext& /*context*/, Record& /*record*/) {
    Plan plan = *step.plan;
    for (Buffer& buffer : plan.buffers) {
      buffer.address = 0;
    }
    return Step{step.module, std::make_shared<const Plan>(std::move(plan))};
  };
  Pipeline pipeline = ethosu_pipeline();
  pipeline.insert(std::ranges::find(pipeline, "emit", &Pass::name), {"crowd", "Puts every buffer at 0", crowd});
  Session session = session_of(small_classifier(), pipeline);
  session.run_all();
  const std::filesystem::path path = std::filesystem::path(::testing::TempDir()) / "fails_its_check.tflite";
  EXPECT_THAT(error_of([&] { session.export_to(path); }), HasSubstr("fails its check"));
  EXPECT_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace npuscope::testing
