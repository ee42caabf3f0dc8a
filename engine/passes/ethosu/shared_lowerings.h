#pragma once

#include "graph/rewriter.h"
#include "operators/npu/kernel.h"

// The parts of TFLite's lowerings that TOSA's use too. Each is defined in the file of its pass.
namespace npuscope::passes {

// [1, batches, rows, K] × [1, batches or 1, columns, K]
struct MatrixProduct {
  TensorRef left;
  TensorRef right;
  std::int32_t left_zero = 0;
  std::int32_t right_zero = 0;
};

// `sum` is a REDUCE_SUM with the output stage that is wanted.
TensorRef add_matrix_product(Rewriter& rewriter, const MatrixProduct& product, const npu::Kernel& sum,
                             const TensorType& output);

// `operands` are the input, the weights and a bias or null. Each pad before in `window` crops the output.
TensorRef add_transposed_convolution(Rewriter& rewriter, npu::Kernel kernel, const kernels::Window& window,
                                     const Tensors& operands, const TensorType& type);

// Both reduce axis 2 of what as_rows() gives. `kernel` has the zero points, the multiplier and the rounding.
TensorRef row_sums(Rewriter& rewriter, const TensorRef& rows, const npu::Kernel& kernel, const TensorType& output);
TensorRef row_extremes(Rewriter& rewriter, const TensorRef& rows, bool minimum);

inline constexpr std::int64_t longest_search = 32767;
// Minus the index of the first maximum along `axis`, as an int16 column.
TensorRef negated_first_maxima(Rewriter& rewriter, const TensorRef& input, std::size_t axis);

// True if `sources` has each of `inputs` positions twice in a row, as the hardware's upscaling does.
bool doubles(const Shape& sources, std::int64_t inputs);

}  // namespace npuscope::passes
