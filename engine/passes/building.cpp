#include "passes/building.h"

#include <ranges>

#include "base/error.h"
#include "operators/view/views.h"

namespace npuscope::passes {
namespace {

TensorRef add_view(Rewriter& rewriter, const Operator& view, const Tensors& inputs, const Shape& shape) {
  TensorType type{inputs.front()->element(), shape, inputs.front()->type.quantization};
  if (!std::ranges::all_of(inputs, [](const TensorRef& input) { return input->constant != nullptr; })) {
    return rewriter.add(view, inputs, std::move(type));
  }
  std::vector<ArrayRef> values;
  for (const TensorRef& input : inputs) {
    values.push_back(input->constant);
  }
  const Operation operation{.op = view, .inputs = inputs, .outputs = {share(Tensor{.type = type})}};
  return rewriter.constant(*evaluate(operation, values).front(), type.quantization);
}

// One axis of an elementwise operation, with a bit for each input that is broadcast along it.
struct Axis {
  std::int64_t size;
  unsigned broadcast;
};

std::vector<Axis> axes_of(const Tensors& inputs, const Shape& shape) {
  std::vector<Axis> axes;
  for (const std::int64_t size : shape) {
    axes.push_back({size, 0});
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Shape own = extended(inputs[i]->shape(), shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      axes[axis].broadcast |= own[axis] == shape[axis] ? 0 : 1U << i;
    }
  }
  return axes;
}

// Each batch is a command of its own, so aim for three axes, each within the limit.
std::vector<Axis> fitted(std::vector<Axis> axes) {
  const auto fits = [&] {
    const auto is_short = [](const Axis& axis) { return axis.size <= longest_axis; };
    return (axes.size() < 4 || (axes.size() == 4 && axes[0].size == 1)) && std::ranges::all_of(axes, is_short);
  };
  if (!fits()) {
    std::erase_if(axes, [](const Axis& axis) { return axis.size == 1; });
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (const std::int64_t factor = largest_factor(axes[i].size, longest_axis); factor > 1 && factor < axes[i].size) {
      axes[i].size /= factor;
      axes.insert(axes.begin() + static_cast<std::ptrdiff_t>(i) + 1, {factor, axes[i].broadcast});
    }
  }
  for (std::size_t i = 0; i + 1 < axes.size() && !fits();) {
    if (axes[i].broadcast == axes[i + 1].broadcast && (i == 0 || axes[i].size * axes[i + 1].size <= longest_axis) &&
        (axes.size() > 4 || axes[i].size * axes[i + 1].size <= longest_axis)) {
      axes[i + 1].size *= axes[i].size;
      axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(i));
    } else {
      ++i;
    }
  }
  return axes;
}

}  // namespace

TensorRef reshaped(Rewriter& rewriter, const TensorRef& tensor, const Shape& shape) {
  return shape == tensor->shape() ? tensor : add_view(rewriter, view::Reshape{}, {tensor}, shape);
}

TensorRef transposed(Rewriter& rewriter, const TensorRef& tensor, const Shape& order) {
  Shape shape;
  for (const std::int64_t axis : order) {
    shape.push_back(tensor->shape()[axis]);
  }
  return std::ranges::is_sorted(order) ? tensor : add_view(rewriter, view::Transpose{order}, {tensor}, shape);
}

TensorRef sliced(Rewriter& rewriter, const TensorRef& tensor, std::size_t axis, std::int64_t begin, std::int64_t size,
                 std::int64_t step) {
  view::Slice slice{Shape(tensor->rank(), 0), tensor->shape(), Shape(tensor->rank(), 1)};
  slice.begin[axis] = begin;
  slice.size[axis] = size;
  slice.step[axis] = step;
  return begin == 0 && slice.size == tensor->shape() ? tensor : add_view(rewriter, slice, {tensor}, slice.size);
}

TensorRef joined(Rewriter& rewriter, const Tensors& parts, std::size_t axis) {
  Shape shape = parts.front()->shape();
  shape[axis] = 0;
  for (const TensorRef& part : parts) {
    shape[axis] += part->shape()[axis];
  }
  return parts.size() == 1 ? parts.front()
                           : add_view(rewriter, view::Concat{static_cast<std::int64_t>(axis)}, parts, shape);
}

TensorRef tiled(Rewriter& rewriter, const TensorRef& tensor, std::size_t axis, std::int64_t times) {
  // Each part is a command, so many parts are made from a few larger ones.
  constexpr std::int64_t most_parts = 8;
  if (times <= most_parts) {
    return joined(rewriter, Tensors(times, tensor), axis);
  }
  Tensors parts(most_parts / 2, tiled(rewriter, tensor, axis, times / (most_parts / 2)));
  parts.insert(parts.end(), times % (most_parts / 2), tensor);
  return joined(rewriter, parts, axis);
}

TensorRef repeated(Rewriter& rewriter, const TensorRef& tensor, std::size_t axis, std::int64_t times) {
  if (times == 1) {
    return tensor;
  }
  Shape shape = tensor->shape();
  const Shape split{element_count(shape, 0, axis + 1), 1, element_count(shape, axis + 1, shape.size())};
  shape[axis] *= times;
  return reshaped(rewriter, tiled(rewriter, reshaped(rewriter, tensor, split), 1, times), shape);
}

TensorRef rearranged(Rewriter& rewriter, const TensorRef& tensor, std::size_t axis, const Shape& sources) {
  const std::int64_t inputs = tensor->shape()[axis];
  const std::int64_t outputs = std::ssize(sources);
  const auto follows = [&](const auto& pattern) {
    return std::ranges::equal(sources, std::views::iota(std::int64_t{0}, outputs), {}, {}, pattern);
  };
  if (outputs % inputs == 0 && follows([&](std::int64_t i) { return i % inputs; })) {
    return tiled(rewriter, tensor, axis, outputs / inputs);
  }
  // Every element some number of times, perhaps with fewer at the two ends.
  const std::int64_t times = std::ranges::count(sources, inputs / 2);
  const std::int64_t skipped = times - std::ranges::count(sources, 0);
  if (times > 1 && skipped >= 0 && follows([&](std::int64_t i) { return (i + skipped) / times; })) {
    return sliced(rewriter, repeated(rewriter, tensor, axis, times), axis, skipped, outputs);
  }
  // Otherwise, one slice for each run of evenly spaced sources.
  Tensors runs;
  for (std::int64_t start = 0, end = 0; start < outputs; start = end) {
    const std::int64_t step = start + 1 < outputs ? sources[start + 1] - sources[start] : 1;
    for (end = start + 1; step != 0 && end < outputs && sources[end] - sources[end - 1] == step;) {
      ++end;
    }
    runs.push_back(sliced(rewriter, tensor, axis, sources[start], end - start, step == 0 ? 1 : step));
  }
  return joined(rewriter, runs, axis);
}

TensorRef scalar(Rewriter& rewriter, DataType type, std::int64_t value) {
  return rewriter.constant(Array::filled(type, {1, 1, 1, 1}, value));
}

Shape grid_of(std::int64_t count, std::int64_t depth) {
  // Blocks are at most 64 wide, and the larger NPUs work on two rows at once.
  const std::int64_t narrow = largest_factor(count, 64);
  const std::int64_t width =
      narrow >= 8 && count / narrow <= longest_axis ? narrow : largest_factor(count, longest_axis);
  const std::int64_t height = largest_factor(count / width, longest_axis);
  return {count / width / height, height, width, depth};
}

npu::Kernel shifting(npu::Function function, int shift) {
  return {.function = function,
          .multipliers = shift > 0 ? std::vector{Multiplier{1, shift}} : std::vector<Multiplier>(),
          .rounding = Rounding::natural};
}

TensorRef add_elementwise(Rewriter& rewriter, const npu::Kernel& kernel, Tensors inputs, TensorType output,
                          std::string note) {
  const Shape shape = broadcast(inputs.front()->shape(), inputs.back()->shape());
  if (std::ranges::none_of(inputs, [&](const TensorRef& input) { return input->size() == element_count(shape); })) {
    TensorRef& expanded = inputs.front()->constant ? inputs.back() : inputs.front();
    expanded = broadcast_to(rewriter, expanded, shape);
  }
  std::vector<Axis> axes = fitted(axes_of(inputs, shape));
  if (axes.size() > 4) {
    for (TensorRef& input : inputs) {
      input = broadcast_to(rewriter, input, shape);
    }
    axes = fitted(axes_of(inputs, shape));
  }
  require<Unsupported>(axes.size() <= 4, "the shape {} does not fold into four axes", shape_text(shape));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Shape own;
    for (const Axis& axis : axes) {
      own.push_back((axis.broadcast >> i & 1) != 0 ? 1 : axis.size);
    }
    inputs[i] = reshaped(rewriter, inputs[i], extended(own, 4));
  }
  return reshaped(rewriter, rewriter.add(kernel, std::move(inputs), std::move(output), std::move(note)), shape);
}

std::int64_t largest_factor(std::int64_t count, std::int64_t limit) {
  std::int64_t factor = std::clamp<std::int64_t>(count, 1, limit);
  while (count % factor != 0) {
    --factor;
  }
  return factor;
}

TensorRef broadcast_to(Rewriter& rewriter, TensorRef tensor, const Shape& shape) {
  tensor = reshaped(rewriter, tensor, extended(tensor->shape(), shape.size()));
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    tensor = tiled(rewriter, tensor, axis, tensor->shape()[axis] == shape[axis] ? 1 : shape[axis]);
  }
  return tensor;
}

TensorRef widened(Rewriter& rewriter, const TensorRef& tensor, std::int32_t zero, std::int32_t factor) {
  // The constant has the tensor's own type, and its zero point makes up what that type cannot hold.
  const DataType type = tensor->element();
  const std::int64_t stored = std::min<std::int64_t>(factor, highest_of(type));
  const npu::Kernel kernel{
      .function = npu::Function::mul, .input_zero = zero, .input2_zero = static_cast<std::int32_t>(stored - factor)};
  return add_elementwise(rewriter, kernel, {tensor, rewriter.constant(Array::filled(type, {}, stored))},
                         {DataType::i32});
}

TensorRef rescaled(Rewriter& rewriter, const TensorRef& wide, Multiplier multiplier, const TensorType& output) {
  // A 32-bit MUL only shifts, so the multiplier is its second operand.
  const npu::Kernel kernel{.function = npu::Function::mul,
                           .output_zero = output.quantization.zero(),
                           .multipliers = {{1, multiplier.shift}}};
  return add_elementwise(rewriter, kernel,
                         {wide, rewriter.constant(Array::filled(DataType::i32, {}, multiplier.value))}, output);
}

TensorRef standing_for(Rewriter& rewriter, const Tensor& output, const TensorRef& value) {
  return rewriter.is_new(value) && value->shape() == output.shape()
             ? value
             : rewriter.add(view::Reshape{}, {value}, output.type);
}

void replace_reshaped(Rewriter& rewriter, const Operation& visited, const TensorRef& value, Promise promise) {
  rewriter.replace(standing_for(rewriter, *visited.output(), value), std::move(promise));
}

bool accepts_type(Rewriter& rewriter, const Operation& visited, std::size_t input) {
  const DataType type = visited.input(input)->element();
  if (!is_quantized(type)) {
    rewriter.decline({"data-type",
                      fmt::format("it computes in {}, and the NPU takes int8, uint8 or int16", name_of(type)),
                      "Quantise this part of the model."});
  }
  return is_quantized(type);
}

bool accepts_moved_type(Rewriter& rewriter, const Operation& visited) {
  const DataType type = visited.output()->element();
  if (!is_quantized(type) && type != DataType::i32) {
    rewriter.decline({"data-type", fmt::format("it moves {}, which the NPU does not compute with", name_of(type)),
                      "Quantise this part of the model."});
    return false;
  }
  return true;
}

}  // namespace npuscope::passes
