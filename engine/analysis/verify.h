#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/check_rewrite.h"
#include "base/progress.h"
#include "plan/step.h"

namespace npuscope {

// The first place where a pass broke its promise.
struct Breach {
  std::string pass;
  OperationRef source;     // the user's operator; may be null
  OperationRef operation;  // what the pass matched or scheduled; may be null
  TensorRef tensor;        // may be null
  std::optional<Difference> difference;
  std::string message;  // all of the above in words
};

struct PassVerdict {
  std::string pass;
  int rewrites = 0;
  int exhaustive = 0;  // rewrites tried on every possible input
  int inexact = 0;     // rewrites that promise only a bound
};

struct Verification {
  std::vector<PassVerdict> passes;  // those that held, in order
  std::optional<Breach> breach;
  bool exact = true;  // every rewrite of every stage promises exactness
  // Operators that cannot be simulated. Seeded values stand in for their results, so the outputs are not the model's.
  std::vector<std::string> not_checked;
};

// Holds each rewrite to its promise on its own, then each whole step to the one before it, and the plan and the
// command stream to the last graph, tensor by tensor. `frames` are the inputs of successive inferences.
// Throws if they make the model undefined in a way that stops the NPU. check_rewrite() explains `most_rounds`.
Verification verify(std::span<const Stage> stages, const std::vector<std::vector<ArrayRef>>& frames,
                    const Progress& progress = {}, std::int64_t most_rounds = most_combinations);

// Seeded inputs: two frames for a model with state, so that the state is tested, and otherwise one.
std::vector<std::vector<ArrayRef>> seeded_frames(const Graph& graph, std::uint64_t seed = 1);

}  // namespace npuscope
