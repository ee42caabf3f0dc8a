#pragma once

#include "graph/rewriter.h"
#include "kernels/window.h"

namespace npuscope::passes {

// A feature map and a window on it, as TOSA's attributes.
struct FittedWindow {
  TensorRef input;
  Shape kernel;
  Shape stride;
  Shape dilation;
  Shape pad;
};

// TOSA's last window must end exactly where the padded input does, so this drops whatever no window reads.
FittedWindow fitted_window(Rewriter& rewriter, TensorRef input, const kernels::Window& window);

// Refuses a window that is beyond TOSA's level 8K.
void require_level_8k(const kernels::Window& window);

}  // namespace npuscope::passes
