#pragma once

#include "graph/rewriter.h"
#include "operators/npu/kernel.h"

// Making a kernel's result in pieces.
namespace npuscope::passes {

// Axis 1 or 2.
kernels::Slide& slide_along(npu::Kernel& kernel, std::size_t axis);

// Adds `kernel` for `count` outputs along `axis`, whose first window starts at input position `start`, perhaps in the
// padding. It reads only the input that it needs, and of that only every `step`th position.
TensorRef add_part(Rewriter& rewriter, npu::Kernel kernel, Tensors inputs, const TensorType& output, std::size_t axis,
                   std::int64_t start, std::int64_t count, std::int64_t step = 1);

}  // namespace npuscope::passes
