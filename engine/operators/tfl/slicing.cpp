#include "operators/tfl/slicing.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/limits.h"
#include "kernels/movement.h"
#include "operators/checks.h"

namespace npuscope::tfl {
namespace {

using Part = Slicing::Part;

view::Slice whole(const Shape& shape) { return {Shape(shape.size(), 0), shape, Shape(shape.size(), 1)}; }

Part box(const Shape& shape, const Shape& begin, Shape size) {
  require(begin.size() == shape.size() && size.size() == shape.size(),
          "it needs a start and a size for each of {} axes", shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    size[axis] = size[axis] == -1 ? shape[axis] - begin[axis] : size[axis];
  }
  return {{begin, size, Shape(shape.size(), 1)}, size};
}

Part reversed(const Shape& shape, const Shape& axes) {
  view::Slice slice = whole(shape);
  for (const std::int64_t given : axes) {
    const std::size_t axis = resolve_axis(given, shape.size());
    slice.begin[axis] = shape[axis] - 1;
    slice.step[axis] = -1;
  }
  return {slice, shape};
}

// Python's rules: negative indices count from the end, and all are held to the axis.
void cut_axis(const Slicing& masks, std::size_t entry, std::int64_t begin, std::int64_t end, std::size_t axis,
              view::Slice& slice) {
  const std::int64_t length = slice.size[axis];
  const std::int64_t step = slice.step[axis];
  require(step != 0, "the stride of axis {} is 0", axis);
  const std::int64_t first = step > 0 ? 0 : -1;
  const std::int64_t last = step > 0 ? length : length - 1;
  const auto position = [&](std::int64_t index, std::int32_t mask, std::int64_t if_masked) {
    return (mask >> entry & 1) != 0 ? if_masked : std::clamp(index < 0 ? index + length : index, first, last);
  };
  begin = position(begin, masks.begin_mask, step > 0 ? first : last);
  end = position(masks.end_is_offset ? begin + end : end, masks.end_mask, step > 0 ? last : first);
  slice.begin[axis] = begin;
  slice.size[axis] = (masks.shrink_axis_mask >> entry & 1) != 0
                         ? 1
                         : divide_up(std::max<std::int64_t>(step > 0 ? end - begin : begin - end, 0), std::abs(step));
  slice.step[axis] = slice.size[axis] > 1 ? step : 1;
}

Part strided(const Slicing& masks, const Shape& shape, const Shape& begin, const Shape& end, const Shape& steps) {
  require(end.size() == begin.size() && steps.size() == begin.size() && begin.size() <= 2 * limits::rank,
          "its starts, ends and strides differ in number");
  Part part{whole(shape)};
  std::size_t axis = 0;
  const auto keep_until = [&](std::int64_t limit) {
    for (; std::cmp_less(axis, limit); ++axis) {
      part.shape.push_back(shape[axis]);
    }
  };
  for (std::size_t entry = 0; entry < begin.size(); ++entry) {
    if ((masks.ellipsis_mask >> entry & 1) != 0) {
      const unsigned later_new_axes = (masks.new_axis_mask & ((1U << begin.size()) - 1)) >> (entry + 1);
      keep_until(std::ssize(shape) - (static_cast<int>(begin.size() - entry - 1) - std::popcount(later_new_axes)));
    } else if ((masks.new_axis_mask >> entry & 1) != 0) {
      part.shape.push_back(1);
    } else {
      require(axis < shape.size(), "it slices more axes than {} has", shape_text(shape));
      part.slice.step[axis] = std::clamp(steps[entry], -limits::tensor_elements, limits::tensor_elements);
      cut_axis(masks, entry, begin[entry], end[entry], axis, part.slice);
      if ((masks.shrink_axis_mask >> entry & 1) == 0) {
        part.shape.push_back(part.slice.size[axis]);
      }
      ++axis;
    }
  }
  keep_until(std::ssize(shape));
  return part;
}

// One size may be -1, for the rest.
std::vector<Part> split(const Shape& shape, std::size_t axis, Shape sizes, bool drops_axis) {
  require(std::ranges::all_of(sizes, [&](std::int64_t size) { return size >= -1 && size <= shape[axis]; }),
          "the parts {} do not fit an axis of {}", shape_text(sizes), shape[axis]);
  if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end()) {
    *rest = shape[axis] - std::reduce(sizes.begin(), sizes.end()) - 1;
  }
  require(std::reduce(sizes.begin(), sizes.end()) == shape[axis], "the parts {} do not make up an axis of {}",
          shape_text(sizes), shape[axis]);
  std::vector<Part> parts;
  view::Slice slice = whole(shape);
  for (const std::int64_t size : sizes) {
    slice.size[axis] = size;
    Part& part = parts.emplace_back(slice, slice.size);
    if (drops_axis) {
      part.shape.erase(part.shape.begin() + static_cast<std::ptrdiff_t>(axis));
    }
    slice.begin[axis] += size;
  }
  return parts;
}

void check_part(const Part& part, const Operation& operation, std::size_t source, std::size_t output) {
  const Shape size =
      part.slice.infer({.op = part.slice, .inputs = {operation.input(source)}, .outputs = {operation.output(output)}});
  require(element_count(size) == operation.output(output)->size(), "output {} has the shape {}, but its inputs give {}",
          output, shape_text(operation.output(output)->shape()), shape_text(part.shape));
}

}  // namespace

std::string_view Slicing::name() const {
  constexpr auto names = std::to_array<std::string_view>(
      {"tfl.slice", "tfl.strided_slice", "tfl.reverse_v2", "tfl.split", "tfl.split_v", "tfl.unpack"});
  return names.at(static_cast<std::size_t>(kind));
}

void Slicing::fields(Fields& field) {
  if (kind == Kind::strided_slice) {
    field("begin_mask", begin_mask);
    field("end_mask", end_mask);
    field("ellipsis_mask", ellipsis_mask);
    field("new_axis_mask", new_axis_mask);
    field("shrink_axis_mask", shrink_axis_mask);
    field("end_is_offset", end_is_offset);
  }
  if (kind >= Kind::split) {
    field("parts", parts);
  }
  if (kind == Kind::unpack) {
    field("axis", axis);
  }
}

std::vector<Part> Slicing::cut(const Operation& operation, const std::vector<ArrayRef>& values) const {
  const Shape& shape = operation.input(source_input())->shape();
  const auto integers = [&](std::size_t input) {
    return values.empty() ? operation.constant_input(input) : values.at(input)->as<std::int64_t>();
  };
  const auto axis_from = [&](std::size_t input) {
    require(operation.input(input)->size() == 1, "it needs exactly one axis");
    return resolve_axis(integers(input).front(), shape.size());
  };
  const std::size_t outputs = operation.outputs.size();
  require(outputs > 0, "it has no output");
  switch (kind) {
    case Kind::slice: return {box(shape, integers(1), integers(2))};
    case Kind::strided_slice: return {strided(*this, shape, integers(1), integers(2), integers(3))};
    case Kind::reverse: return {reversed(shape, integers(1))};
    case Kind::split:
      return split(shape, axis_from(0), Shape(outputs, shape[axis_from(0)] / std::ssize(operation.outputs)), false);
    case Kind::split_v: return split(shape, axis_from(2), integers(1), false);
    default: return split(shape, resolve_axis(axis, shape.size()), Shape(outputs, 1), true);
  }
}

std::vector<Shape> Slicing::infer(const Operation& operation) const {
  const Tensor& source = *operation.input(source_input());
  require_sized(source.element());
  std::vector<Shape> shapes;
  const auto is_computed = [&](const TensorRef& input) { return input && input.get() != &source && !input->constant; };
  if (std::ranges::any_of(operation.inputs, is_computed)) {
    for (const TensorRef& output : operation.outputs) {
      require_same_element(source, *output);
      shapes.push_back(output->shape());
    }
    return shapes;
  }
  for (const Part& part : cut(operation)) {
    require_same_element(source, *operation.output(shapes.size()));
    static_cast<void>(part.slice.infer(
        {.op = part.slice, .inputs = {operation.input(source_input())}, .outputs = operation.outputs}));
    shapes.push_back(part.shape);
  }
  return shapes;
}

std::vector<Array> Slicing::evaluate(const Call& call) const {
  std::vector<Array> results;
  for (const Part& part : cut(call.operation, call.values)) {
    // Indices that were computed at run time are checked only now.
    check_part(part, call.operation, source_input(), results.size());
    Array result = kernels::slice(call.value(source_input()), part.slice.begin, part.slice.step, part.slice.size);
    result.shape = call.output(results.size()).shape();
    results.push_back(std::move(result));
  }
  require(results.size() == call.operation.outputs.size(), "it gives {} outputs", results.size());
  return results;
}

}  // namespace npuscope::tfl
