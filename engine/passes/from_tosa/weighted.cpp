#include <algorithm>
#include <utility>

#include "base/error.h"
#include "kernels/movement.h"
#include "operators/npu/copy.h"
#include "operators/tosa/convolution.h"
#include "operators/view/views.h"
#include "passes/building.h"
#include "passes/ethosu/shared_lowerings.h"
#include "passes/ethosu/weighted_kernel.h"
#include "passes/from_tosa/lowerings.h"

namespace npuscope::passes::from_tosa {
namespace {

using npu::Function;

npu::Kernel convolution_kernel(const Operation& operation, const OutputStage& stage) {
  return stage.ending(
      {.function = Function::conv, .input_zero = parameter(operation, 3), .weight_zero = parameter(operation, 4)});
}

TensorRef bias_of(Rewriter& rewriter, const Operation& operation) {
  const TensorRef& bias = operation.input(2);
  const Shape channels{operation.output()->shape().back()};
  if (bias->element() == DataType::i32 && bias->shape() == channels) {
    return bias;
  }
  const Shape values = operation.constant_input(2);
  return rewriter.constant(kernels::broadcast_to(Array::of(DataType::i64, {std::ssize(values)}, values), channels));
}

// Padding that the hardware does not take becomes an operation of its own.
TensorRef with_wide_padding(Rewriter& rewriter, const TensorRef& input, npu::Kernel& kernel) {
  view::Pad pad{Shape(4, 0), Shape(4, 0), static_cast<double>(kernel.input_zero)};
  for (const auto& [axis, slide] : {std::pair(1, &kernel.window.y), std::pair(2, &kernel.window.x)}) {
    if (std::max(slide->pad_before, slide->pad_after) >= slide->span()) {
      pad.before[axis] = std::exchange(slide->pad_before, 0);
      pad.after[axis] = std::exchange(slide->pad_after, 0);
    }
  }
  return pad.before == Shape(4, 0) && pad.after == pad.before ? input : rewriter.add(pad, {input});
}

TensorRef add_convolution(Rewriter& rewriter, const Op<tosa::Convolution>& op, const OutputStage& stage) {
  const tosa::Convolution& convolution = op.attributes();
  const bool depthwise = convolution.kind == tosa::Convolution::Kind::depthwise_conv2d;
  TensorRef input = op.input();
  TensorRef weights = op.input(1);
  const Shape shape = weights->shape();
  npu::Kernel kernel = convolution_kernel(*op, stage);
  kernel.window = window_of(depthwise ? Shape{shape[0], shape[1]} : Shape{shape[1], shape[2]}, convolution.stride,
                            convolution.dilation, convolution.pad);
  input = with_wide_padding(rewriter, input, kernel);
  kernel.window = simplified(kernel.window, input->shape(), op.output()->shape());
  if (depthwise && shape[2] == 1 && shape[3] > 1) {
    weights = transposed(rewriter, weights, {3, 0, 1, 2});
  } else if (depthwise) {
    kernel.function = Function::depthwise;
    input = repeated(rewriter, input, 3, shape[3]);
    weights = reshaped(rewriter, weights, {1, shape[0], shape[1], shape[2] * shape[3]});
  }
  if (kernel.window == kernels::Window{} && input->shape()[0] > 1) {
    // A fully connected layer: with its rows as pixels, the batch is one command.
    const Shape pixels = grid_of(element_count(input->shape(), 0, 3), input->shape()[3]);
    input = reshaped(rewriter, input, pixels);
  }
  return rewriter.add(kernel, {input, weights, bias_of(rewriter, *op)}, stage.type);
}

TensorRef add_transposed(Rewriter& rewriter, const Op<tosa::TransposeConv>& op, const OutputStage& stage) {
  const Shape& pad = op.attributes().out_pad;
  const npu::Kernel kernel = convolution_kernel(*op, stage);
  // Outputs before the first tap are made by taps of zero.
  const Shape origin{0, std::max<std::int64_t>(pad[0], 0), std::max<std::int64_t>(pad[2], 0), 0};
  Shape shape = op.input(1)->shape();
  shape[1] += origin[1];
  shape[2] += origin[2];
  const TensorRef weights = rewriter.constant(
      kernels::paste(*op.input(1)->constant, origin, Array::filled(DataType::i8, shape, kernel.weight_zero)));
  const kernels::Window window =
      window_of({shape[1], shape[2]}, op.attributes().stride, {1, 1}, {origin[1] - pad[0], 0, origin[2] - pad[2], 0});
  TensorType output = stage.type;
  output.shape = op.output()->shape();
  return add_transposed_convolution(rewriter, kernel, window, {op.input(), weights, bias_of(rewriter, *op)}, output);
}

TensorRef add_matmul(Rewriter& rewriter, const Operation& operation, const OutputStage& stage) {
  const std::int64_t depth = operation.input()->shape()[2];
  require<Unsupported>(operation.input()->element() == DataType::i8,
                       "its int16 products need sums of over 32 bits, which the NPU has only for int8 weights");
  require<Unsupported>(depth * 255 * 255 <= highest_of(DataType::i32), "a sum of {} products could overflow 32 bits",
                       depth);
  const auto as_map = [&](const TensorRef& tensor) { return reshaped(rewriter, tensor, extended(tensor->shape(), 4)); };
  TensorRef columns = transposed(rewriter, operation.input(1), {0, 2, 1});
  if (!columns->constant) {
    // Once, rather than for each column that reads it.
    columns = rewriter.add(npu::Copy{}, {columns});
  }
  const MatrixProduct product{as_map(operation.input()), as_map(columns), parameter(operation, 2),
                              parameter(operation, 3)};
  if (!stage.is_per_channel() || product.right->constant) {
    return add_matrix_product(rewriter, product, stage.ending({Function::reduce_sum}), stage.type);
  }
  return add_rescale(rewriter, add_matrix_product(rewriter, product, {Function::reduce_sum}, {DataType::i32}), 0,
                     stage);
}

}  // namespace

kernels::Window window_of(const Shape& taps, const Shape& stride, const Shape& dilation, const Shape& pad) {
  const auto slide = [&](std::size_t axis) {
    const auto small = [](std::int64_t value) {
      require<Unsupported>(value <= longest_axis, "its window has a measure of {}, and the NPU takes at most {}", value,
                           longest_axis);
      return static_cast<int>(value);
    };
    return kernels::Slide{small(taps[axis]), small(stride[axis]), small(dilation[axis]), small(pad[2 * axis]),
                          small(pad[2 * axis + 1])};
  };
  return {slide(0), slide(1)};
}

bool is_weighted(const Operation& operation) {
  const auto* convolution = operation.op.as<tosa::Convolution>();
  return (convolution != nullptr && convolution->kind != tosa::Convolution::Kind::conv3d) ||
         operation.op.as<tosa::TransposeConv>() != nullptr || operation.op.as<tosa::MatMul>() != nullptr;
}

bool has_computed_weights(const Operation& operation) {
  return operation.op.as<tosa::MatMul>() == nullptr && (!operation.input(1)->constant || !operation.input(2)->constant);
}

TensorRef add_weighted(Rewriter& rewriter, const OperationRef& operation, const OutputStage& stage) {
  require<Unsupported>(operation->op.as<tosa::MatMul>() != nullptr || operation->input(1)->element() == DataType::i8,
                       "its weights are {}, and the NPU takes int8", name_of(operation->input(1)->element()));
  if (const auto convolution = Op<tosa::Convolution>::match(operation)) {
    return add_convolution(rewriter, *convolution, stage);
  }
  if (const auto transposed = Op<tosa::TransposeConv>::match(operation)) {
    return add_transposed(rewriter, *transposed, stage);
  }
  return add_matmul(rewriter, *operation, stage);
}

}  // namespace npuscope::passes::from_tosa
