#pragma once

#include <span>
#include <vector>

#include "plan/step.h"

// Follows one operation through every pass that replaced it. All relatives are operations of some stage's graph.
namespace npuscope {

// The other side of a rewrite.
struct Relatives {
  std::size_t stage = 0;  // of the pass that made the rewrite
  Operations operations;
  Promise promise;
};

// What it was made from, what those were made from, and so on back to the import: the latest pass first.
std::vector<Relatives> ancestors(std::span<const Stage> stages, const Operation& operation);
// What took its place, and theirs, to the last pass. A pass that only removed it has no operations.
std::vector<Relatives> descendants(std::span<const Stage> stages, const Operation& operation);

// Why it stays on the CPU, even if it is of a step before that was decided. Null if it does not stay there.
const Refusal* refusal_of(std::span<const Stage> stages, const Operation& operation);

}  // namespace npuscope
