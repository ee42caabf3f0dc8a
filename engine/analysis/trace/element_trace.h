#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/dataflow.h"

// How one element of an operation's result came about.
namespace npuscope {

// An input element that took part. It gave (stored − zero) × weight.
struct TraceTerm {
  std::size_t operand = 0;
  std::int64_t index = 0;
  std::int64_t stored = 0;
  std::int64_t zero = 0;
  std::int64_t weight = 1;  // less its own zero point

  [[nodiscard]] std::int64_t product() const { return (stored - zero) * weight; }
};

struct TraceStep {
  std::string name;
  std::string detail;
  std::string value;  // after this step; it may need over 64 bits, or have a fraction
};

struct ElementTrace {
  std::vector<TraceTerm> terms;
  std::vector<TraceStep> steps;
  std::int64_t result = 0;
};

// Slow to make, and quick to call. It owns all that it needs.
struct Tracer {
  Tensors operands;  // as the terms number them; null for a constant of a command stream
  std::function<ElementTrace(std::int64_t index)> trace;
};

// Throws if the value is not known.
using ValueOf = std::function<ArrayRef(const Tensor&)>;

// Both throw Unsupported, with the reason, where elements cannot be followed.
Tracer tracer_of(const Operation& operation, const ValueOf& value_of);
Tracer tracer_of(const Dataflow& flow, std::size_t position, const ValueOf& value_of);

}  // namespace npuscope
