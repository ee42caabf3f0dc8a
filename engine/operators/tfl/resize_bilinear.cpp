#include "operators/tfl/resize_bilinear.h"

#include <algorithm>
#include <cmath>

#include "operators/checks.h"
#include "operators/tfl/resampling.h"

namespace npuscope::tfl {
namespace {

template <class Number>
using Blends = std::vector<ResizeBilinear::Blend<Number>>;

Blends<float> float_blends(const ResizeBilinear& resize, std::int64_t inputs, std::int64_t outputs) {
  const int corner = resize.align_corners && outputs > 1 ? 1 : 0;
  const float ratio = static_cast<float>(inputs - corner) / static_cast<float>(outputs - corner);
  const float half = resize.half_pixel_centers ? 0.5F : 0;
  Blends<float> blends;
  for (std::int64_t i = 0; i < outputs; ++i) {
    const float source = (static_cast<float>(i) + half) * ratio - half;
    const auto inside = [&](float position) {
      return std::clamp<std::int64_t>(static_cast<std::int64_t>(position), 0, inputs - 1);
    };
    const std::int64_t lower = inside(std::floor(source));
    blends.push_back({lower, inside(std::ceil(source)), source - static_cast<float>(lower)});
  }
  return blends;
}

// The weighted sums of four neighbours, with `one` as the whole weight of an axis.
template <class Number>
std::vector<Number> blended(const Array& input, const Blends<Number>& rows, const Blends<Number>& columns, Number one) {
  const std::vector<Number> values = input.as<Number>();
  const Shape& shape = input.shape;
  std::vector<Number> sums;
  for (std::int64_t batch = 0; batch < shape[0]; ++batch) {
    for (const auto& y : rows) {
      for (const auto& x : columns) {
        for (std::int64_t channel = 0; channel < shape[3]; ++channel) {
          const auto pixel = [&](std::int64_t row, std::int64_t column) {
            return values[((batch * shape[1] + row) * shape[2] + column) * shape[3] + channel];
          };
          sums.push_back(pixel(y.lower, x.lower) * (one - y.fraction) * (one - x.fraction) +
                         pixel(y.upper, x.lower) * y.fraction * (one - x.fraction) +
                         pixel(y.lower, x.upper) * (one - y.fraction) * x.fraction +
                         pixel(y.upper, x.upper) * y.fraction * x.fraction);
        }
      }
    }
  }
  return sums;
}

}  // namespace

void ResizeBilinear::fields(Fields& field) {
  field("unused_height", unused_height);
  field("unused_width", unused_width);
  field("align_corners", align_corners);
  field("half_pixel_centers", half_pixel_centers);
}

Shape ResizeBilinear::infer(const Operation& operation) const {
  require_activation_type(operation);
  return resized_shape(operation);
}

Blends<std::int64_t> ResizeBilinear::fixed_blends(std::int64_t inputs, std::int64_t outputs) const {
  constexpr std::int64_t one = 1 << fraction_bits;
  const int corner = align_corners && outputs > 1 ? 1 : 0;
  const std::int64_t ratio = (one * (inputs - corner) + (outputs - corner) / 2) / (outputs - corner);
  Blends<std::int64_t> blends;
  for (std::int64_t i = 0; i < outputs; ++i) {
    const std::int64_t source = i * ratio + (half_pixel_centers ? ratio / 2 - one / 2 : 0);
    const std::int64_t lower = std::clamp<std::int64_t>(source / one, 0, inputs - 1);
    blends.push_back({lower, std::min((source + one - 1) / one, inputs - 1), source - one * lower});
  }
  return blends;
}

Array ResizeBilinear::evaluate(const Call& call) const {
  const Shape& from = call.input().shape();
  const Shape& to = call.output().shape();
  if (!is_signed(call.input().element())) {
    std::vector<float> values =
        blended(call.value(), float_blends(*this, from[1], to[1]), float_blends(*this, from[2], to[2]), 1.0F);
    if (call.input().element() == DataType::u8) {
      std::ranges::transform(values, values.begin(),
                             [](float value) { return std::clamp(value + 0.5F, 0.0F, 255.0F); });
    }
    return call.result(values);
  }
  constexpr std::int64_t one = 1 << fraction_bits;
  std::vector<std::int64_t> sums =
      blended(call.value(), fixed_blends(from[1], to[1]), fixed_blends(from[2], to[2]), one);
  for (std::int64_t& sum : sums) {
    sum = (sum + (sum > 0 ? one : -one) * one / 2) / (one * one);
  }
  return call.result(sums);
}

}  // namespace npuscope::tfl
