#pragma once

#include <string>
#include <vector>

#include "graph/operation.h"

namespace npuscope {

// How far a rewrite's results may lie from what it replaced, on any input.
struct Promise {
  int steps = 0;
  std::string reason;

  static Promise exact() { return {}; }
  static Promise within(int steps, std::string reason) { return {steps, std::move(reason)}; }
  [[nodiscard]] bool is_exact() const { return steps == 0; }
};

struct Rewrite {
  Operations removed;  // in running order; the last is the one that the pass matched
  Operations added;
  Tensors before;  // the boundary: after[i] stands for before[i], and is usually the same tensor
  Tensors after;
  Promise promise;
};

struct Declined {
  OperationRef operation;
  Refusal refusal;
};

// What one pass did.
struct Record {
  std::vector<Rewrite> rewrites;
  std::vector<Declined> declined;
  std::vector<std::string> warnings;
  std::string outcome;  // a few words on what a back-end pass decided
};

}  // namespace npuscope
