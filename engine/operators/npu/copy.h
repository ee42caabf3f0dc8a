#pragma once

#include "operators/checks.h"

namespace npuscope::npu {

// The same bytes in another place. Unlike a kernel, it takes any rank, and any strides on both sides.
// With an output type that is wider, the input's last axis holds the pieces of each element, lowest first.
struct Copy {
  [[nodiscard]] std::string_view name() const { return "npu.copy"; }

  [[nodiscard]] Shape infer(const Operation& operation) const {
    const Tensor& input = *operation.input();
    const DataType output = operation.output()->element();
    Shape shape = input.shape();
    if (input.element() != output) {
      require(!shape.empty() && shape.back() * size_of(input.element()) == size_of(output),
              "the last axis of {} does not make one {}", type_text(input.type), name_of(output));
      shape.pop_back();
    }
    require_sized(output);
    return shape;
  }

  [[nodiscard]] Array evaluate(const Call& call) const {
    return {call.output().element(), call.output().shape(), call.value().bytes};
  }
};

}  // namespace npuscope::npu
