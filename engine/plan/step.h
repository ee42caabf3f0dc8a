#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "graph/module.h"
#include "graph/record.h"
#include "plan/plan.h"

namespace npuscope {

// A compiled model.
struct Program {
  Bytes file;     // the .tflite
  Module module;  // that file, read back: what is simulated is what is written
  // For each stream and each of its jobs, the task that it came from. Empty for a file compiled elsewhere.
  std::vector<std::vector<std::size_t>> job_tasks;
};

// The model between two passes. It can be drawn, compared, printed and run.
struct Step {
  Module module;
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const Program> program;
};

// A step, with the pass that led to it.
struct Stage {
  std::string pass;
  std::string summary;
  Step step;
  Record record;
};

// True if every rewrite promises to be exact.
inline bool is_exact(std::span<const Stage> stages) {
  return std::ranges::all_of(stages, [](const Stage& stage) {
    return std::ranges::all_of(stage.record.rewrites, &Promise::is_exact, &Rewrite::promise);
  });
}

}  // namespace npuscope
