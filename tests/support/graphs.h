#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/verify.h"
#include "session/session.h"

// Tests state their models as graph text.
namespace npuscope::testing {

using Integers = std::vector<std::int64_t>;

// A session on the text, with the whole pipeline, or with just `passes`. No pass has run yet.
Session session_of(std::string_view text, const Options& options = {});
Session session_of(std::string_view text, Pipeline passes, const Options& options = {});

// The first output's values, for these values of the inputs.
std::vector<double> run_text(std::string_view text, const std::vector<std::vector<double>>& inputs);
std::vector<double> run_step(const Step& step, const std::vector<std::vector<double>>& inputs);

// Runs the pass, compares the text, then simulates both graphs.
void expect_rewrite(const Pass& pass, std::string_view before, std::string_view after);

// Runs the pass, expects it to change nothing, and returns why it declined.
std::string declined_by(const Pass& pass, std::string_view text);

// Compiles, expects every operator on the NPU, and verifies every step and the command stream to be exact.
Session expect_exact_on_npu(std::string_view text, const Options& options = {});

// A list of `count` seeded integers, for a constant.
std::string seeded_list(std::int64_t count, int low, int high, unsigned seed = 1);

// The message of the InputError that `work` throws.
std::string error_of(const std::function<void()>& work);

}  // namespace npuscope::testing
