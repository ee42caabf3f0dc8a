#include <gmock/gmock.h>

#include "analysis/softmax_errors.h"
#include "formats/tosa/tosa.h"
#include "simulate/simulator.h"
#include "support/graphs.h"

namespace npuscope {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

constexpr std::string_view narrow = R"(
  %x = input : i8[3,5] scale 0.02 zero 7
  %y = tfl.softmax %x {beta = 1} : i8[3,5] scale 0.00390625 zero -128
  output %y)";
constexpr std::string_view wide = R"(
  %x = input : i16[3,5] scale 0.0001
  %y = tfl.softmax %x {beta = 1} : i16[3,5] scale 0.000030517578125
  output %y)";

Session legalised(std::string_view text) {
  Session session = testing::session_of(text).with({.target = Options::Target::tosa});
  session.run_all();
  return session;
}

SoftmaxTrace trace_of(const Session& session, const ArrayRef& input, const std::vector<ArrayRef>& given = {}) {
  const std::vector<SoftmaxSite> sites = find_softmaxes(session.stages());
  EXPECT_EQ(sites.size(), 1);
  return trace_softmax(sites.at(0), input, 1, given);
}

TEST(TosaSoftmax, IsFoundInAFileThatHasNeitherNotesNorScales) {
  for (const std::string_view text : {narrow, wide}) {
    const Session source = legalised(text);
    const ArrayRef input = random_inputs(source.stages().front().step.module.main(), 1).front();
    const SoftmaxTrace known = trace_of(source, input);
    const SoftmaxTrace found = trace_of({"model.tosa", tosa::write(source.stages().back().step.module)}, input);

    const std::vector<double> all = testing::run_text(text, {input->as<double>()});
    EXPECT_THAT(found.stages.back().output.stored, ::testing::ElementsAreArray(all.begin() + 5, all.begin() + 10));
    EXPECT_EQ(found.stages.size(), known.stages.size());
    EXPECT_EQ(found.stages.back().output.real, known.stages.back().output.real);
    EXPECT_THAT(found.ideal, Pointwise(DoubleNear(1e-3), known.ideal));
    for (const SoftmaxTrace& trace : {known, found}) {
      const SoftmaxErrors errors = softmax_errors(trace);
      ASSERT_EQ(errors.newton.size(), text == narrow ? 4 : 0);
      EXPECT_TRUE(errors.newton.empty() || errors.newton.back().correct_bits > 25);
      // A wrong scale on any stage would show as a large error there.
      for (std::size_t i = 0; i < errors.stages.size(); ++i) {
        if (trace.stages[i].output.scale < 1) {
          EXPECT_LT(errors.stages[i].largest, 0.12) << trace.stages[i].formula;
        }
      }
    }
  }
}

TEST(TosaSoftmax, AFragmentStartsAtTheTablesAndIsGivenItsConstants) {
  const Session source = legalised(narrow);
  const Module& whole = source.stages().back().step.module;
  const Inference inference = simulate({whole}, random_inputs(whole.main(), 1), Keep::everything);
  const std::string text = tosa::print_mlir(whole);
  const std::size_t first = text.rfind('\n', text.find("\"tosa.table\""));
  const Session fragment("fragment", Bytes(text.begin() + static_cast<std::ptrdiff_t>(first), text.end()));

  const Operations& operations = whole.main().operations;
  const Operation& table =
      **std::ranges::find(operations, "tosa.table", [](const auto& one) { return one->op.name(); });
  const SoftmaxSite site = find_softmaxes(fragment.stages()).at(0);
  std::vector<ArrayRef> given;
  for (const TensorRef& open : open_operands(site)) {
    // Operations keep their order and their operands' places.
    for (std::size_t i = 0; i < site.lowered.size(); ++i) {
      const Tensors& inputs = site.lowered[i]->inputs;
      if (const auto place = std::ranges::find(inputs, open); place != inputs.end()) {
        given.push_back(
            operations[operations.size() - site.lowered.size() + i]->input(place - inputs.begin())->constant);
        break;
      }
    }
  }
  ASSERT_FALSE(given.empty());
  const SoftmaxTrace trace = trace_of(fragment, inference.tensors.at(table.input()->id), given);
  const std::vector<std::int64_t> all = inference.outputs.front()->as<std::int64_t>();
  EXPECT_THAT(trace.stages.back().output.stored, ::testing::ElementsAreArray(all.begin() + 5, all.begin() + 10));
  EXPECT_LT(trace.largest_error, 0.51);
}

}  // namespace
}  // namespace npuscope
