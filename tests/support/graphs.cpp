#include "support/graphs.h"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "base/error.h"
#include "formats/text/graph_text.h"
#include "session/pipeline.h"
#include "simulate/simulator.h"

namespace npuscope::testing {
namespace {

// scripts/fuzz collects the tests' models, and makes seeds of them.
Module parsed(std::string_view text) {
  Module module = text::parse(text);
  if (const char* folder = std::getenv("NPUSCOPE_KEEP_MODELS")) {
    std::ofstream(fmt::format("{}/{:x}.txt", folder, std::hash<std::string_view>{}(text))) << text;
  }
  return module;
}

Verification expect_verified(const Session& session) {
  Verification result = verify(session.stages(), seeded_frames(session.stages().front().step.module.main()));
  EXPECT_FALSE(result.breach) << result.breach->message;
  return result;
}

}  // namespace

Session session_of(std::string_view text, const Options& options) {
  return session_of(text, ethosu_pipeline(options), options);
}

Session session_of(std::string_view text, Pipeline passes, const Options& options) {
  return {"test", parsed(text), options, std::move(passes)};
}

std::vector<double> run_text(std::string_view text, const std::vector<std::vector<double>>& inputs) {
  return run_step({parsed(text)}, inputs);
}

std::vector<double> run_step(const Step& step, const std::vector<std::vector<double>>& inputs) {
  std::vector<ArrayRef> values;
  for (const TensorRef& input : step.module.main().inputs) {
    values.push_back(share(Array::of(input->element(), input->shape(), inputs.at(values.size()))));
  }
  return simulate(step, values).outputs.at(0)->as<double>();
}

void expect_rewrite(const Pass& pass, std::string_view before, std::string_view after) {
  Session session = session_of(before, {pass});
  EXPECT_EQ(text::print(session.run_all().step.module, text::Style::bare),
            text::print(text::parse(after), text::Style::bare));
  expect_verified(session);
}

std::string declined_by(const Pass& pass, std::string_view text) {
  Session session = session_of(text, {pass});
  const Record& record = session.run_all().record;
  EXPECT_TRUE(record.rewrites.empty());
  return record.declined.empty() ? "" : record.declined.front().refusal.reason;
}

Session expect_exact_on_npu(std::string_view text, const Options& options) {
  Session session = session_of(text, options);
  for (const OperationRef& operation : session.run_all().step.module.main().operations) {
    EXPECT_FALSE(operation->stays_on_cpu) << operation->label() << ": " << operation->stays_on_cpu->reason;
  }
  EXPECT_TRUE(expect_verified(session).exact);
  return session;
}

std::string seeded_list(std::int64_t count, int low, int high, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<int> values(count);
  std::ranges::generate(values, [&] { return low + static_cast<int>(random() % (high - low + 1)); });
  return fmt::format("[{}]", fmt::join(values, ","));
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace npuscope::testing
