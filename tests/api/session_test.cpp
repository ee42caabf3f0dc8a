#include "npuscope/session.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace npuscope::api {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::ThrowsMessage;

// With one scale throughout, the sum is that of the stored values, saturated.
constexpr std::string_view adder = R"(
  %a = input : i8[1,4] scale 0.5 zero 0
  %b = input : i8[1,4] scale 0.5 zero 0
  %sum = tfl.add %a, %b : i8[1,4] scale 0.5 zero 3
  output %sum)";

Frame addends() { return {{1, 2, 100, 0xFF}, {10, 20, 100, 0xF0}}; }
Frame sum() { return {{14, 25, 127, 0xF2}}; }

class Api : public ::testing::Test {
 protected:
  Api() { std::filesystem::create_directories(folder); }
  ~Api() override { std::filesystem::remove_all(folder); }

  Session open(std::string_view text, const Options& options = {}) {
    std::ofstream(folder / "model.txt") << text;
    return Session::open(folder / "model.txt", options);
  }

  std::filesystem::path folder = std::filesystem::temp_directory_path() / ("npuscope-api-" + std::to_string(getpid()));
};

TEST_F(Api, DescribesTheInterface) {
  const Session session = open(adder);
  EXPECT_EQ(session.inputs().size(), 2);
  const TensorInfo output = session.outputs().at(0);
  EXPECT_EQ(output.name, "sum");
  EXPECT_EQ(output.type, "i8");
  EXPECT_THAT(output.shape, ElementsAre(1, 4));
  EXPECT_EQ(output.bytes, 4);
  EXPECT_EQ(output.scale, 0.5F);
  EXPECT_EQ(output.zero_point, 3);
}

TEST_F(Api, EveryStepRuns) {
  Session session = open(adder);
  EXPECT_EQ(session.run(compiled, addends()), sum());
  EXPECT_EQ(session.run(imported, addends()), sum());
  ASSERT_THAT(session.passes(), Contains("schedule"));
  for (const std::string& pass : session.passes()) {
    EXPECT_EQ(session.run(pass, addends()), sum()) << pass;
  }
}

TEST_F(Api, StateCarriesOverOnlyWithinASequence) {
  Session session = open(R"(
    %x = input : i32[1]
    %total = tfl.var_handle {shared_name = "total"} : resource[]
    %old = tfl.read_variable %total : i32[1]
    %new = tfl.add %old, %x : i32[1]
    tfl.assign_variable %total, %new
    output %new)");
  const Frame five{{5, 0, 0, 0}};
  EXPECT_THAT(session.run_sequence(compiled, {five, five}), ElementsAre(five, Frame{{10, 0, 0, 0}}));
  EXPECT_EQ(session.run(compiled, five), five);
}

TEST_F(Api, AnExportOpensAsACompiledFile) {
  Session session = open(adder, {.accelerator = "ethos-u65-512"});
  const Verdict verdict = session.verify({addends()});
  EXPECT_TRUE(verdict.ok && verdict.exact) << verdict.message;
  session.export_to(folder / "out.tflite");

  Session exported = Session::open(folder / "out.tflite");
  EXPECT_THAT(exported.passes(), IsEmpty());
  EXPECT_EQ(exported.summary().accelerator, "ethos-u65-512");
  EXPECT_EQ(exported.summary().cpu_operators, 0);
  EXPECT_EQ(exported.run(compiled, addends()), sum());
  EXPECT_THAT([&] { return exported.verify(); }, ThrowsMessage<Error>(HasSubstr("compiled already")));
}

TEST_F(Api, AnExportNeverReplacesAnInput) {
  const std::filesystem::path board = folder / "board.ini";
  std::ofstream(board) << "[Mine]";
  Session session = open(adder, {.config_files = {board}});
  for (const std::filesystem::path& input : {folder / "model.txt", board}) {
    EXPECT_THAT([&] { session.export_to(input); }, ThrowsMessage<Error>(HasSubstr("input"))) << input;
  }
  EXPECT_EQ(std::filesystem::file_size(board), 6);
}

TEST_F(Api, PrintedStepsReadBack) {
  const std::string text = open(adder).print(compiled);
  EXPECT_THAT(text, Not(HasSubstr("tfl.add")));
  EXPECT_EQ(open(text).run(imported, addends()), sum());
}

TEST_F(Api, OptionsTakeEffect) {
  EXPECT_EQ(open(adder, {.ignore_ops = {"ADD"}}).summary().cpu_operators, 1);
  EXPECT_THAT(open(adder, {.disabled_passes = {"prefetch"}}).passes(), Not(Contains("prefetch")));
  Session tosa = open(adder, {.target = Options::Target::tosa});
  EXPECT_THAT(tosa.print(compiled), HasSubstr("tosa.add"));
  EXPECT_THROW(static_cast<void>(tosa.summary()), Error);
}

TEST_F(Api, AMissedBudgetWarnsAndExportsNothing) {
  Session session = open(adder, {.max_sram = 1});
  session.compile();
  EXPECT_THAT(session.warnings(), Contains(HasSubstr("more than the budget")));
  EXPECT_THROW(session.export_to(folder / "out.tflite"), Error);
  EXPECT_FALSE(std::filesystem::exists(folder / "out.tflite"));
}

TEST_F(Api, BadInputIsOneKindOfError) {
  EXPECT_THAT([&] { Session::open(folder / "absent"); }, ThrowsMessage<Error>(HasSubstr("absent")));
  EXPECT_THAT([&] { open(adder, {.accelerator = "z80"}); }, ThrowsMessage<Error>(HasSubstr("z80")));
  EXPECT_THAT([&] { open(adder, {.max_sram = -1}); }, ThrowsMessage<Error>(HasSubstr("negative")));
  Session session = open(adder);
  EXPECT_THAT([&] { return session.print("polish"); }, ThrowsMessage<Error>(HasSubstr("polish")));
  EXPECT_THAT([&] { return session.run(compiled, sum()); }, ThrowsMessage<Error>(HasSubstr("takes 2 inputs")));
  const Frame short_frame{{1, 2, 3, 4}, {1}};
  EXPECT_THAT([&] { return session.verify({short_frame}); },
              ThrowsMessage<Error>(AllOf(HasSubstr("model.txt"), HasSubstr("'b'"), HasSubstr("takes 4 bytes"))));
}

}  // namespace
}  // namespace npuscope::api
