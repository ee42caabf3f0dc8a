#include "passes/from_tosa/ranges.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "operators/tosa/binary.h"
#include "operators/tosa/layout.h"
#include "operators/tosa/unary.h"
#include "passes/from_tosa/lowerings.h"

namespace npuscope::passes::from_tosa {

Ranges::Ranges(const Graph& graph) {
  for (const OperationRef& operation : graph.operations) {
    if (is_simple_tosa(*operation) && !operation->stays_on_cpu && operation->output()->element() == DataType::i32 &&
        is_integer(operation->input()->element())) {
      const double bound = std::min(largest(*operation->output()), largest_result(operation));
      largest_[operation->output()->id] = bound;
    }
  }
}

double Ranges::largest(const Tensor& tensor) const {
  if (tensor.constant) {
    double largest = 0;
    for (const double value : tensor.constant->as<double>()) {
      largest = std::max(largest, std::abs(value));
    }
    return largest;
  }
  const auto known = largest_.find(tensor.id);
  return known == largest_.end() ? static_cast<double>(highest_of(tensor.element())) + 1 : known->second;
}

double Ranges::largest_result(const OperationRef& operation) const {
  const auto operand = [&](std::size_t index) { return largest(*operation->input(index)); };
  const Operator& op = operation->op;
  if (op.as<tosa::Cast>() != nullptr || op.as<tosa::Reshape>() != nullptr || op.as<tosa::Transpose>() != nullptr ||
      op.as<tosa::Slice>() != nullptr) {
    return operand(0);
  }
  if (op.as<tosa::Table>() != nullptr) {
    return 128 * operand(1);
  }
  if (const auto rescale = Op<tosa::Rescale>::match(operation); rescale && is_plain(*rescale)) {
    const int shift = static_cast<int>(std::ranges::min(operation->constant_input(2)));
    return std::ceil(std::ldexp((operand(0) + operand(3)) * operand(1), -shift));
  }
  if (const auto* binary = op.as<tosa::Binary>()) {
    using Kind = tosa::Binary::Kind;
    switch (binary->kind) {
      case Kind::add:
      case Kind::sub: return operand(0) + operand(1);
      case Kind::mul: return operand(0) * operand(1);
      case Kind::maximum:
      case Kind::minimum: return std::max(operand(0), operand(1));
      case Kind::arithmetic_right_shift: return operand(0);
      default: break;
    }
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace npuscope::passes::from_tosa
