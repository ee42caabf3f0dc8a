#include "operators/tfl/options.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace npuscope::tfl {
namespace {

std::pair<float, float> real_range(Activation activation) {
  switch (activation) {
    case Activation::relu: return {0, INFINITY};
    case Activation::relu_n1_to_1: return {-1, 1};
    case Activation::relu6: return {0, 6};
    case Activation::relu_0_to_1: return {0, 1};
    default: return {-INFINITY, INFINITY};
  }
}

}  // namespace

Range activation_range(Activation activation, const Tensor& output) {
  const Range type{lowest_of(output.element()), highest_of(output.element())};
  const auto stored = [&](float real, std::int64_t unbounded) {
    if (std::isinf(real)) {
      return unbounded;
    }
    const float steps = is_quantized(output.element()) ? std::round(real / output.scale()) : real;
    return std::clamp(static_cast<std::int64_t>(std::clamp(steps, -1e9F, 1e9F)) + output.zero(), type.low, type.high);
  };
  const auto [low, high] = real_range(activation);
  return {stored(low, type.low), stored(high, type.high)};
}

Array activated(const Call& call, std::vector<float> values, Activation activation) {
  const auto [low, high] = real_range(activation);
  for (float& value : values) {
    value = std::min(std::max(value, low), high);
  }
  return call.result(values);
}

Array activated(const Call& call, std::vector<std::int64_t> values, Activation activation) {
  const Range range = activation_range(activation, call.output());
  const std::int32_t zero = call.output().zero();
  for (std::int64_t& value : values) {
    value = std::clamp(value + zero, range.low, range.high);
  }
  return call.result(values);
}

kernels::Slide padded_slide(kernels::Slide slide, Padding padding, std::int64_t inputs) {
  require(slide.taps > 0 && slide.stride > 0 && slide.dilation > 0 && slide.span() < 1 << 30,
          "a kernel of {} with stride {} and dilation {} is not possible", slide.taps, slide.stride, slide.dilation);
  if (padding == Padding::same) {
    const auto total =
        static_cast<int>(std::max<std::int64_t>(slide.inputs(divide_up(inputs, slide.stride)) - inputs, 0));
    slide.pad_before = total / 2;
    slide.pad_after = total - slide.pad_before;
  }
  return slide;
}

}  // namespace npuscope::tfl
