#include "backend/split_copy.h"

#include "passes/building.h"

namespace npuscope::backend {
namespace {

struct Axis {
  std::int64_t size = 1;
  std::int64_t source = 0;  // strides
  std::int64_t target = 0;
};

// Outermost first, with axes joined wherever they follow on in both buffers and stay within the NPU's limit.
std::vector<Axis> merged(std::vector<Axis> axes) {
  std::erase_if(axes, [](const Axis& axis) { return axis.size == 1; });
  std::ranges::stable_sort(axes, std::greater(), &Axis::source);
  std::vector<Axis> result;
  for (const Axis& axis : axes) {
    if (!result.empty() && result.back().source == axis.source * axis.size &&
        result.back().target == axis.target * axis.size && result.back().size * axis.size <= passes::longest_axis) {
      result.back() = {result.back().size * axis.size, axis.source, axis.target};
    } else {
      result.push_back(axis);
    }
  }
  return result;
}

void split(std::vector<Axis> axes, CopyPart part, std::vector<CopyPart>& parts) {
  const auto too_long = std::ranges::find_if(axes, [](const Axis& axis) { return axis.size > passes::longest_axis; });
  if (too_long != axes.end()) {
    const Axis whole = *too_long;
    for (std::int64_t done = 0; done < whole.size; done += passes::longest_axis) {
      too_long->size = std::min(passes::longest_axis, whole.size - done);
      split(axes, part, parts);
      part.source.offset += passes::longest_axis * whole.source;
      part.target.offset += passes::longest_axis * whole.target;
    }
    return;
  }

  const std::int64_t unit = size_of(part.source.element);
  Axis depth{1, unit, unit};
  if (!axes.empty() && axes.back().source == unit && axes.back().target == unit) {
    depth = axes.back();
    axes.pop_back();
  }
  // One command takes the two longest axes that remain, and the rest are loops over commands.
  std::ranges::stable_sort(axes, {}, &Axis::size);
  axes.insert(axes.begin(), axes.size() < 2 ? 2 - axes.size() : 0, Axis{});
  std::ranges::stable_sort(axes.end() - 2, axes.end(), std::greater(), [](const Axis& axis) {
    return axis.size == 1 ? std::numeric_limits<std::int64_t>::max() : axis.source;
  });
  const Axis width = axes.back();
  const Axis height = axes[axes.size() - 2];
  axes.resize(axes.size() - 2);
  part.source.shape = part.target.shape = {1, height.size, width.size, depth.size};
  part.source.strides = {0, height.source, width.source, unit};
  part.target.strides = {0, height.target, width.target, unit};

  Shape loops;
  for (const Axis& axis : axes) {
    loops.push_back(axis.size);
  }
  for (std::int64_t index = 0; index < element_count(loops); ++index) {
    CopyPart& next = parts.emplace_back(part);
    const Shape position = coordinates_of(index, loops);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      next.source.offset += position[i] * axes[i].source;
      next.target.offset += position[i] * axes[i].target;
    }
  }
}

}  // namespace

std::vector<CopyPart> split_copy(const Area& source, Area target) {
  if (target.element != source.element) {
    target.shape = source.shape;
    target.strides.resize(source.shape.size());
    target.strides.back() = size_of(source.element);
  }
  // Elements move as plain bytes or pairs of bytes, whatever their type.
  const std::int64_t width = size_of(source.element);
  CopyPart part{source, target};
  part.source.element = part.target.element = width == 1 ? DataType::i8 : DataType::i16;
  const std::int64_t unit = size_of(part.source.element);

  std::vector<Axis> axes;
  for (std::size_t i = 0; i < source.shape.size(); ++i) {
    Axis& axis = axes.emplace_back(source.shape[i], source.strides[i], target.strides[i]);
    if (axis.source < 0) {
      // Vela shows negative strides only on the output, so read forwards and write backwards.
      part.source.offset += (axis.size - 1) * axis.source;
      part.target.offset += (axis.size - 1) * axis.target;
      axis = {axis.size, -axis.source, -axis.target};
    }
  }
  axes.push_back({width / unit, unit, unit});
  std::vector<CopyPart> parts;
  split(merged(std::move(axes)), part, parts);
  return parts;
}

}  // namespace npuscope::backend
