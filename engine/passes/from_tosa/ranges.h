#pragma once

#include <cstdint>
#include <unordered_map>

#include "graph/module.h"

namespace npuscope::passes::from_tosa {

// Bounds on the size of a TOSA graph's integers, which show where a product cannot overflow.
class Ranges {
 public:
  explicit Ranges(const Graph& graph);

  // No element lies further from zero.
  [[nodiscard]] double largest(const Tensor& tensor) const;

 private:
  [[nodiscard]] double largest_result(const OperationRef& operation) const;

  std::unordered_map<int, double> largest_;
};

}  // namespace npuscope::passes::from_tosa
