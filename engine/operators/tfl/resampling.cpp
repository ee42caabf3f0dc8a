#include "operators/tfl/resampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "base/limits.h"
#include "operators/checks.h"

namespace npuscope::tfl {
namespace {

std::int64_t nearest_source(const Resampling& resize, std::int64_t position, std::int64_t inputs,
                            std::int64_t outputs) {
  const int corner = resize.align_corners && outputs > 1 ? 1 : 0;
  const float ratio = static_cast<float>(inputs - corner) / static_cast<float>(outputs - corner);
  const float source = (static_cast<float>(position) + (resize.half_pixel_centers ? 0.5F : 0)) * ratio;
  return std::min(static_cast<std::int64_t>(resize.align_corners ? std::round(source) : std::floor(source)),
                  inputs - 1);
}

std::int64_t mirrored_source(std::int64_t position, std::int64_t inputs, bool symmetric) {
  const int edge = symmetric ? 1 : 0;
  if (position < 0) {
    return -position - edge;
  }
  return position < inputs ? position : 2 * (inputs - 1) + edge - position;
}

}  // namespace

std::string_view Resampling::name() const {
  constexpr auto names = std::to_array<std::string_view>({"tfl.tile", "tfl.mirror_pad", "tfl.resize_nearest_neighbor"});
  return names.at(static_cast<std::size_t>(kind));
}

void Resampling::fields(Fields& field) {
  if (kind == Kind::mirror_pad) {
    field("symmetric", symmetric);
  } else if (kind == Kind::resize_nearest) {
    field("align_corners", align_corners);
    field("half_pixel_centers", half_pixel_centers);
  }
}

Shape resized_shape(const Operation& resize) {
  require_rank(*resize.input(), 4);
  const Shape size = resize.constant_input(1);
  require(size.size() == 2 && size[0] > 0 && size[1] > 0 && resize.input()->size() > 0, "it cannot resize {} to {}",
          shape_text(resize.input()->shape()), shape_text(size));
  return {resize.input()->shape()[0], size[0], size[1], resize.input()->shape()[3]};
}

Shape Resampling::infer(const Operation& operation) const {
  require_same_element(*operation.input(), *operation.output());
  require_sized(operation.input()->element());
  if (kind == Kind::resize_nearest) {
    return resized_shape(operation);
  }
  Shape shape = operation.input()->shape();
  const Shape amounts = operation.constant_input(1);
  const std::size_t per_axis = kind == Kind::tile ? 1 : 2;
  require(amounts.size() == per_axis * shape.size(), "{} amounts are given for {} axes", amounts.size(), shape.size());
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    const std::int64_t length = operation.input()->shape()[i / per_axis];
    const std::int64_t most = kind == Kind::tile ? limits::tensor_elements : length - (symmetric ? 0 : 1);
    require(amounts[i] >= 0 && amounts[i] <= most, "the amount {} does not suit an axis of {}", amounts[i], length);
    shape[i / per_axis] = kind == Kind::tile ? length * amounts[i] : shape[i / per_axis] + amounts[i];
  }
  return shape;
}

Shape Resampling::sources(const Operation& operation, std::size_t axis) const {
  const std::int64_t inputs = operation.input()->shape()[axis];
  const std::int64_t outputs = infer(operation)[axis];
  const std::int64_t before = kind == Kind::mirror_pad ? operation.constant_input(1)[2 * axis] : 0;
  Shape positions(outputs);
  for (std::int64_t i = 0; i < outputs; ++i) {
    if (kind == Kind::resize_nearest && (axis == 1 || axis == 2)) {
      positions[i] = nearest_source(*this, i, inputs, outputs);
    } else {
      positions[i] = kind == Kind::mirror_pad ? mirrored_source(i - before, inputs, symmetric) : i % inputs;
    }
  }
  return positions;
}

Array Resampling::evaluate(const Call& call) const {
  Array result = call.value();
  for (std::size_t axis = 0; axis < result.shape.size(); ++axis) {
    const Shape positions = sources(call.operation, axis);
    if (std::ssize(positions) == result.shape[axis] &&
        std::ranges::equal(positions, std::views::iota(0, static_cast<int>(positions.size())))) {
      continue;
    }
    const std::int64_t block = element_count(result.shape, axis + 1, result.shape.size()) * size_of(result.type);
    Bytes picked;
    picked.reserve(element_count(result.shape, 0, axis) * std::ssize(positions) * block);
    for (std::int64_t outer = 0; outer < element_count(result.shape, 0, axis); ++outer) {
      for (const std::int64_t position : positions) {
        const auto start = result.bytes.begin() + (outer * result.shape[axis] + position) * block;
        picked.insert(picked.end(), start, start + block);
      }
    }
    result.shape[axis] = std::ssize(positions);
    result.bytes = std::move(picked);
  }
  return result;
}

}  // namespace npuscope::tfl
