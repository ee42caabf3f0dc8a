#pragma once

#include "graph/rewriter.h"

// Reductions run along the width, since pools cannot work across channels.
namespace npuscope::passes {

// `input` as [batches, outer, reduced, inner], transposed first if the reduced axes are not neighbours.
// `kept` is its shape with 1 on each reduced axis.
TensorRef as_rows(Rewriter& rewriter, const TensorRef& input, const Shape& kept);

TensorRef row_maxima(Rewriter& rewriter, const TensorRef& rows);

// The values in the opposite order of size, since there is no minimum pool. It never saturates, and undoes itself.
TensorRef mirrored(Rewriter& rewriter, const TensorRef& values);

}  // namespace npuscope::passes
