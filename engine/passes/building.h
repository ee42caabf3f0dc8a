#pragma once

#include "graph/rewriter.h"
#include "operators/npu/kernel.h"

// Pieces that several lowerings are built from.
namespace npuscope::passes {

// The NPU's limit on each of a feature map's height, width and depth.
inline constexpr std::int64_t longest_axis = 65536;

// These four add nothing where the result would be `tensor` itself, and fold constants at once.
TensorRef reshaped(Rewriter& rewriter, const TensorRef& tensor, const Shape& shape);
TensorRef transposed(Rewriter& rewriter, const TensorRef& tensor, const Shape& order);
TensorRef sliced(Rewriter& rewriter, const TensorRef& tensor, std::size_t axis, std::int64_t begin, std::int64_t size,
                 std::int64_t step = 1);
TensorRef joined(Rewriter& rewriter, const Tensors& parts, std::size_t axis);

// `tensor` over and over along `axis`.
TensorRef tiled(Rewriter& rewriter, const TensorRef& tensor, std::size_t axis, std::int64_t times);
// Each element `times` times in a row along `axis`.
TensorRef repeated(Rewriter& rewriter, const TensorRef& tensor, std::size_t axis, std::int64_t times);

// Position i along `axis` is position sources[i] of `tensor`.
TensorRef rearranged(Rewriter& rewriter, const TensorRef& tensor, std::size_t axis, const Shape& sources);

// A [1,1,1,1] constant.
TensorRef scalar(Rewriter& rewriter, DataType type, std::int64_t value);

std::int64_t largest_factor(std::int64_t count, std::int64_t limit);

// [N,H,W,`depth`] for `count` independent pixels, within the NPU's limits if `count` has such factors.
Shape grid_of(std::int64_t count, std::int64_t depth);

// A kernel whose result is shifted right by `shift`, with ties rounded up.
npu::Kernel shifting(npu::Function function, int shift = 0);

// Adds an elementwise or pointwise kernel on inputs of any rank that broadcast, with the reshapes that this takes.
TensorRef add_elementwise(Rewriter& rewriter, const npu::Kernel& kernel, Tensors inputs, TensorType output,
                          std::string note = {});

// `tensor` with each axis of 1 repeated up to `shape`.
TensorRef broadcast_to(Rewriter& rewriter, TensorRef tensor, const Shape& shape);

// int32 values, less `zero`, times a small `factor`.
TensorRef widened(Rewriter& rewriter, const TensorRef& tensor, std::int32_t zero, std::int32_t factor = 1);
// int32 values times `multiplier`, rounded twice as TFLite does, with the output's zero point added.
TensorRef rescaled(Rewriter& rewriter, const TensorRef& wide, Multiplier multiplier, const TensorType& output);

// A new tensor that can replace `output`, with the elements of `value`.
TensorRef standing_for(Rewriter& rewriter, const Tensor& output, const TensorRef& value);

// Ends a rewrite with `value` in the shape of the visited operation's output.
void replace_reshaped(Rewriter& rewriter, const Operation& visited, const TensorRef& value,
                      Promise promise = Promise::exact());

// False, with the reason recorded, unless the operation's first input is int8, uint8 or int16.
bool accepts_type(Rewriter& rewriter, const Operation& visited, std::size_t input = 0);
// The same for an operation that only moves its elements, and so may also have int32.
bool accepts_moved_type(Rewriter& rewriter, const Operation& visited);

}  // namespace npuscope::passes
