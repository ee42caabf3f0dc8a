#pragma once

#include <vector>

#include "base/progress.h"
#include "graph/module.h"

namespace npuscope {

struct TensorValues {
  TensorRef tensor;
  std::vector<double> stored;
  double lowest = 0;  // of the finite values
  double highest = 0;
  std::int64_t saturated = 0;  // elements at either end of a quantised type's range

  // The number that an element stands for.
  [[nodiscard]] double real(std::int64_t index) const;
};

// Evaluates the module's first graph on `inputs`, only as far as `tensor`.
TensorValues tensor_values(const Module& module, const TensorRef& tensor, const std::vector<ArrayRef>& inputs,
                           const Progress& progress = {});

}  // namespace npuscope
