#pragma once

#include <vector>

#include "analysis/softmax_stages.h"

namespace npuscope {

struct StageError {
  // The stage's real result had nothing been rounded since the input. For a Newton-Raphson estimate it is 1 / d, and
  // for the last stage the softmax itself.
  std::vector<double> ideal;
  double largest = 0;  // of the real result's distance from that
};

// One estimate of 1 / d.
struct NewtonStep {
  std::size_t stage = 0;
  double estimate = 0;
  double correct_bits = 0;  // against the d that the NPU holds; at most the format's 31
};

struct SoftmaxErrors {
  std::vector<StageError> stages;
  std::vector<NewtonStep> newton;  // empty for 16 bits, which use a table instead
};

SoftmaxErrors softmax_errors(const SoftmaxTrace& trace);

}  // namespace npuscope
