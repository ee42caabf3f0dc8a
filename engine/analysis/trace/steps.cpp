#include "analysis/trace/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "kernels/sliding.h"

namespace npuscope::trace {
namespace {

constexpr auto rounding_names =
    std::to_array<std::string_view>({"twice (at bit 31, then the shift)", "towards zero", "to the nearest, ties up"});

std::string zero_text(const ElementTrace& trace) {
  const std::int64_t zero = trace.terms.empty() ? 0 : trace.terms.front().zero;
  return zero == 0 ? "" : fmt::format(", inputs less {}", zero);
}

}  // namespace

TraceTerm Operand::term_for(std::size_t operand, const Shape& result, std::int64_t index) const {
  const Shape own = extended(shape, std::max(result.size(), shape.size()));
  const Shape position = coordinates_of(index, extended(result, own.size()));
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    offset = offset * own[axis] + position[axis] % own[axis];
  }
  return {operand, offset, values.at(offset), zero};
}

std::vector<TraceTerm> Sliding::terms_for(std::int64_t index) const {
  const Shape position = coordinates_of(index, output);
  const std::int64_t channel = position[3];
  const std::int64_t groups = input.shape[3] / channels_read;
  const std::int64_t first_channel = channel / (output[3] / groups) * channels_read;
  // The stored row or column under a tap; -1 for padding and for inserted zeros.
  const auto source = [&](const kernels::Slide& slide, int axis, std::int64_t tap) -> std::int64_t {
    const std::int64_t at = position[axis] * slide.stride - slide.pad_before + tap * slide.dilation;
    const std::int64_t stored = upscale == ethosu::Upscale::none ? at : at / 2;
    return at < 0 || stored >= input.shape[axis] || (upscale == ethosu::Upscale::zeros && at % 2 != 0) ? -1 : stored;
  };
  std::vector<TraceTerm> terms;
  for (std::int64_t tap = 0; tap < window.taps(); ++tap) {
    const std::int64_t y = source(window.y, 1, tap / window.x.taps);
    const std::int64_t x = source(window.x, 2, tap % window.x.taps);
    for (std::int64_t i = 0; i < channels_read && y >= 0 && x >= 0; ++i) {
      const std::int64_t offset =
          ((position[0] * input.shape[1] + y) * input.shape[2] + x) * input.shape[3] + first_channel + i;
      const std::int64_t weight =
          is_depthwise ? tap * output[3] + channel : (channel * window.taps() + tap) * channels_read + i;
      terms.push_back({0, offset, input.values.at(offset), input.zero, weights.empty() ? 1 : weights.at(weight)});
    }
  }
  return terms;
}

void add_step(ElementTrace& trace, std::string name, std::string detail, std::int64_t value) {
  trace.steps.push_back({std::move(name), std::move(detail), std::to_string(value)});
  trace.result = value;
}

void add_sum(ElementTrace& trace, bool is_weighted) {
  std::int64_t sum = 0;
  for (const TraceTerm& term : trace.terms) {
    sum += term.product();
  }
  add_step(trace, "Sum", count_of(std::ssize(trace.terms), is_weighted ? "product" : "input") + zero_text(trace), sum);
}

void add_maximum(ElementTrace& trace) {
  std::int64_t largest = std::numeric_limits<std::int32_t>::min();
  for (const TraceTerm& term : trace.terms) {
    largest = std::max(largest, term.product());
  }
  add_step(trace, "Maximum", count_of(std::ssize(trace.terms), "input") + zero_text(trace), largest);
}

void add_average(ElementTrace& trace) {
  add_sum(trace, false);
  std::vector<std::int32_t> values;
  values.reserve(trace.terms.size());
  for (const TraceTerm& term : trace.terms) {
    values.push_back(static_cast<std::int32_t>(term.product()));
  }
  const int count = std::max(static_cast<int>(values.size()), 1);
  values.resize(count);
  const double exact = static_cast<double>(trace.result) / count;
  const std::int64_t average = kernels::pool_average(values, {{1, count, 1}, {.x = {.taps = count}}, {}}).front();
  trace.steps.push_back({"Division", fmt::format("by {}", count), fmt::format("{:.4f}", exact)});
  add_step(trace, "Rounding",
           fmt::format("adds {:+.4f}: to the nearest, ties away from zero", static_cast<double>(average) - exact),
           average);
}

void add_bias(ElementTrace& trace, std::int64_t bias) {
  add_step(trace, "Bias", fmt::format("adds {}", bias), trace.result + bias);
}

void add_scaling(ElementTrace& trace, Multiplier multiplier, Rounding rounding) {
  if (multiplier == Multiplier{}) {
    return;
  }
  __extension__ using Wide = __int128;
  const Wide product = static_cast<Wide>(trace.result) * multiplier.value;
  const double exact = std::ldexp(static_cast<double>(product), -multiplier.shift);
  const std::int64_t rounded = scale(trace.result, multiplier, rounding);
  trace.steps.push_back({"Multiplier", fmt::format("× {}, for a real {:.7g}", multiplier.value, multiplier.real()),
                         fmt::format("{}", product)});
  trace.steps.push_back(
      {"Shift", fmt::format("right by {}", count_of(multiplier.shift, "bit")), fmt::format("{:.4f}", exact)});
  add_step(trace, "Rounding",
           fmt::format("adds {:+.4f}: {}", static_cast<double>(rounded) - exact,
                       rounding_names.at(static_cast<std::size_t>(rounding))),
           rounded);
}

void add_zero_point(ElementTrace& trace, std::int64_t zero) {
  constexpr std::int64_t far = std::int64_t{1} << 62;
  add_step(trace, "Zero point", fmt::format("adds {}", zero), std::clamp(trace.result, -far, far) + zero);
}

void add_clamp(ElementTrace& trace, std::int64_t low, std::int64_t high) {
  const std::int64_t clamped = std::min(std::max(trace.result, low), high);
  const std::string effect =
      clamped == trace.result ? "no change" : fmt::format("cuts off {}", std::abs(trace.result - clamped));
  add_step(trace, "Clamp", fmt::format("from {} to {}: {}", low, high, effect), clamped);
}

std::string centring_text(const TraceTerm& term) {
  return term.zero == 0 ? std::to_string(term.stored) : fmt::format("{} less {}", term.stored, term.zero);
}

}  // namespace npuscope::trace
