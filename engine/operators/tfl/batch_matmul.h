#pragma once

#include "graph/operation.h"
#include "numerics/multiplier.h"

namespace npuscope::tfl {

// [..., M, K] × [..., K, N], with the leading axes broadcast. An adjoint input has its last two axes exchanged.
struct BatchMatMul {
  bool adjoint_left = false;
  bool adjoint_right = false;
  bool asymmetric_quantize_inputs = false;

  [[nodiscard]] std::string_view name() const { return "tfl.batch_matmul"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  // The order of axes that puts K last in the given input.
  [[nodiscard]] Shape depth_last_order(const Operation& operation, std::size_t input) const;
  [[nodiscard]] Multiplier multiplier(const Operation& operation) const;
};

}  // namespace npuscope::tfl
