#pragma once

#include <optional>

#include "graph/rewriter.h"
#include "operators/npu/kernel.h"
#include "operators/tfl/weighted.h"
#include "passes/options.h"

namespace npuscope::passes {

// The zero points, multipliers and clamp of a convolution that computes what `operands` do in TFLite Micro.
// Empty, with the reason recorded, if the NPU cannot take them.
std::optional<npu::Kernel> weighted_kernel(Rewriter& rewriter, const tfl::WeightedOperands& operands,
                                           tfl::Activation activation, const Options& options);

// TFLite Micro's int8 convolutions take the weights' zero point to be 0, whatever the file says.
void warn_of_ignored_zero_point(Rewriter& rewriter, const tfl::WeightedOperands& operands,
                                const tfl::Requantization& scaling);

// `window` with a stride or dilation of 1 wherever it makes no difference to an output of this shape.
kernels::Window simplified(kernels::Window window, const Shape& input, const Shape& output);

}  // namespace npuscope::passes
