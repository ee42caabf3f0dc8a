#include <algorithm>

#include "operators/tosa/layout.h"
#include "operators/view/views.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

constexpr std::ptrdiff_t most_joined = 64;

TensorRef reshape(TosaBuilder& build, const TensorRef& input, const Shape& shape) {
  return shape == input->shape() ? input : build.add(tosa::Reshape{}, {input, build.shape(shape)}, input->type);
}

TensorRef slice(TosaBuilder& build, const TensorRef& input, const Shape& start, const Shape& size) {
  return size == input->shape() ? input
                                : build.add(tosa::Slice{}, {input, build.shape(start), build.shape(size)}, input->type);
}

TensorRef pad(TosaBuilder& build, const TensorRef& input, const view::Pad& view) {
  Shape amounts;
  for (std::size_t axis = 0; axis < input->rank(); ++axis) {
    amounts.insert(amounts.end(), {view.before[axis], view.after[axis]});
  }
  if (std::ranges::all_of(amounts, [](std::int64_t amount) { return amount == 0; })) {
    return input;
  }
  const TensorRef value = build.rewriter().constant(Array::of(input->element(), {1}, std::vector{view.value}));
  return build.add(tosa::Pad{}, {input, build.shape(amounts), value}, input->type);
}

// TOSA's slice has no step, so the axis is folded into rows of `step`, and the first of each is taken.
TensorRef every_nth(TosaBuilder& build, const TensorRef& input, std::size_t axis, std::int64_t step) {
  Shape shape = input->shape();
  view::Pad filler{Shape(shape.size()), Shape(shape.size())};
  filler.after[axis] = step - 1;
  shape[axis] = (shape[axis] + step - 1) / step;
  const std::int64_t rows = element_count(shape, 0, axis + 1);
  const std::int64_t inner = element_count(shape, axis + 1, shape.size());
  const TensorRef folded = reshape(build, pad(build, input, filler), {rows, step * inner});
  return reshape(build, slice(build, folded, {0, 0}, {rows, inner}), shape);
}

TensorRef stepped_slice(TosaBuilder& build, const TensorRef& input, const view::Slice& view) {
  Shape start;
  Shape span;
  for (std::size_t axis = 0; axis < input->rank(); ++axis) {
    const std::int64_t last = view.begin[axis] + (view.size[axis] - 1) * view.step[axis];
    start.push_back(std::min(view.begin[axis], last));
    span.push_back(std::abs(last - view.begin[axis]) + 1);
  }
  TensorRef result = slice(build, input, start, span);
  for (std::size_t axis = 0; axis < input->rank(); ++axis) {
    if (span[axis] > view.size[axis]) {
      result = every_nth(build, result, axis, std::abs(view.step[axis]));
    }
    if (view.step[axis] < 0 && view.size[axis] > 1) {
      result = build.add(tosa::Reverse{static_cast<std::int32_t>(axis)}, {result}, result->type);
    }
  }
  return result;
}

TensorRef concat(TosaBuilder& build, const Tensors& parts, std::int32_t axis) {
  if (std::ssize(parts) <= most_joined) {
    return parts.size() == 1 ? parts.front() : build.add(tosa::Concat{axis}, parts, parts.front()->type);
  }
  Tensors groups;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto last = first + std::min(parts.end() - first, most_joined);
    groups.push_back(concat(build, {first, last}, axis));
    first = last;
  }
  return concat(build, groups, axis);
}

TensorRef spelled(TosaBuilder& build, const Operation& operation) {
  const TensorRef input = build.signed_form(operation.input());
  if (const auto* join = operation.op.as<view::Concat>()) {
    const std::size_t axis = resolve_axis(join->axis, input->rank());
    if (std::ranges::count(operation.inputs, operation.input()) == std::ssize(operation.inputs)) {
      Shape multiples(input->rank(), 1);
      multiples[axis] = std::ssize(operation.inputs);
      return build.add(tosa::Tile{}, {input, build.shape(multiples)}, input->type);
    }
    Tensors parts{input};
    for (std::size_t i = 1; i < operation.inputs.size(); ++i) {
      parts.push_back(build.signed_form(operation.input(i)));
    }
    return concat(build, parts, static_cast<std::int32_t>(axis));
  }
  if (const auto* padding = operation.op.as<view::Pad>()) {
    const double offset = operation.input()->element() == DataType::u8 ? 128 : 0;
    return pad(build, input, {padding->before, padding->after, padding->value - offset});
  }
  if (const auto* transpose = operation.op.as<view::Transpose>()) {
    return build.add(tosa::Transpose{transpose->order}, {input}, input->type);
  }
  if (const auto* part = operation.op.as<view::Slice>()) {
    return stepped_slice(build, input, *part);
  }
  return reshape(build, input, operation.output()->shape());
}

void legalise(TosaBuilder& build, const Operation& operation) {
  if (operation.op.family() != "view") {
    return;
  }
  const TensorRef& output = operation.output();
  const DataType type = output->element();
  if (!is_quantized(type) && type != DataType::i32 && type != DataType::f32 && type != DataType::boolean) {
    refuse("data-type", fmt::format("it moves {}, which is not legalised", name_of(type)),
           "Use int8, int16, int32, float32 or bool here.");
  }
  Rewriter& rewriter = build.rewriter();
  const TensorRef result = build.stored_form(spelled(build, operation), output->type);
  const bool stands = rewriter.is_new(result) || (result->type == output->type && !rewriter.is_graph_result(output));
  rewriter.replace(stands ? result : build.add(tosa::Identity{}, {result}, output->type));
}

}  // namespace

Pass legalise_views() {
  return {.name = "legalise-views",
          .summary = "Spells each view with TOSA's layout operators",
          .run = legalising(legalise),
          .is_required = true};
}

}  // namespace npuscope::passes
