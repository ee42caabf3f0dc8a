#pragma once

#include "operators/tosa/binary.h"
#include "operators/tosa/pool.h"
#include "operators/tosa/reduce.h"
#include "operators/tosa/resize.h"
#include "passes/from_tosa/ranges.h"
#include "passes/from_tosa/scaling.h"

// What the passes from TOSA are built from. Each adds the work of one operator, and gives its elements in some shape.
// Those that may give null have then added nothing. Unusual operands throw Unsupported.
namespace npuscope::passes::from_tosa {

// A TOSA operator with inputs and one result, as every one that is lowered has.
inline bool is_simple_tosa(const Operation& operation) {
  return operation.op.family() == "tosa" && !operation.inputs.empty() && operation.outputs.size() == 1;
}

// weighted.cpp: convolutions and matmul, ending in `stage`.
bool is_weighted(const Operation& operation);
bool has_computed_weights(const Operation& operation);
TensorRef add_weighted(Rewriter& rewriter, const OperationRef& operation, const OutputStage& stage);
// From TOSA's attributes: y and x, and for `pad` top, bottom, left and right.
kernels::Window window_of(const Shape& taps, const Shape& stride, const Shape& dilation, const Shape& pad);

// elementwise.cpp
// Null unless one kernel does it. `stage` has no multiplier.
TensorRef add_single_kernel(Rewriter& rewriter, const Op<tosa::Binary>& op, const OutputStage& stage);
// Binary, unary, clamp, cast and table. Null for any other, and where the NPU has no way.
TensorRef add_elementwise_operator(Rewriter& rewriter, const OperationRef& operation, const Ranges& ranges);

// spatial.cpp
TensorRef add_pool(Rewriter& rewriter, const Op<tosa::Pool>& op);
TensorRef add_resize(Rewriter& rewriter, const Op<tosa::Resize>& op);
// The axis stays, with a size of 1. Null for a kind other than max, min and sum.
TensorRef add_reduction(Rewriter& rewriter, const TensorRef& input, const tosa::Reduce& reduce);
// Operators that only rearrange. Null for any other.
TensorRef add_movement(Rewriter& rewriter, const Operation& operation);

}  // namespace npuscope::passes::from_tosa
