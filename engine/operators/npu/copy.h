#pragma once

#include "operators/checks.h"

namespace npuscope::npu {

// The same values in other bytes. Unlike a kernel, it takes any rank, and any strides on both sides.
struct Copy {
  [[nodiscard]] std::string_view name() const { return "npu.copy"; }
  [[nodiscard]] Shape infer(const Operation& operation) const {
    require_same_element(*operation.input(), *operation.output());
    return operation.input()->shape();
  }
  [[nodiscard]] Array evaluate(const Call& call) const { return call.value(); }
};

}  // namespace npuscope::npu
