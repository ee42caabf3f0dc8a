#pragma once

#include "analysis/difference.h"
#include "simulate/result_cache.h"

namespace npuscope {

inline constexpr std::int64_t most_combinations = 65536;

struct RewriteCheck {
  bool is_exhaustive = false;  // every possible input was tried
  TensorRef tensor;            // where the two sides differ, if they do
  std::optional<Difference> difference;
  std::string inputs;          // the values that show it, where they are not the model's own
  bool had_no_result = false;  // the removed side had none for these values, so nothing was compared
};

// Runs what a rewrite removed and what it added on the same `values`, and holds them to its promise. Where they are
// elementwise and their inputs have at most `most_combinations`, it tries them all; or, if the tensors are so small
// that this takes more than `most_rounds` runs, about that many of them. The added operations' inner tensors are put
// into `values`, for later rewrites of the same pass.
RewriteCheck check_rewrite(const Rewrite& rewrite, Values& values, ResultCache* cache = nullptr,
                           std::int64_t most_rounds = most_combinations);

}  // namespace npuscope
