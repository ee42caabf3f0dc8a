#pragma once

#include <vector>

#include "plan/plan.h"

namespace npuscope::backend {

// The two sides of one command, each [1,H,W,C].
struct CopyPart {
  Area source;
  Area target;
};

// The commands that move `source` to `target`, as npu::Copy does.
std::vector<CopyPart> split_copy(const Area& source, Area target);

}  // namespace npuscope::backend
