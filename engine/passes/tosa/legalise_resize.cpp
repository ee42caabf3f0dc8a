#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "operators/tfl/resampling.h"
#include "operators/tfl/resize_bilinear.h"
#include "operators/tosa/resize.h"
#include "passes/building.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

// Output i of an axis lies at input position (i × step + offset) / unit.
struct Sampling {
  std::int64_t unit = 1;
  std::int64_t step = 1;
  std::int64_t offset = 0;
  std::int64_t inputs = 1;
  std::int64_t outputs = 1;

  [[nodiscard]] Sampling reduced() const {
    const std::int64_t factor = std::gcd(std::gcd(unit, step), offset);
    return {unit / factor, step / factor, offset / factor, inputs, outputs};
  }
  [[nodiscard]] std::int64_t border() const { return (outputs - 1) * step + offset - (inputs - 1) * unit; }
  [[nodiscard]] bool is_legal() const {
    return unit <= 2048 && step > 0 && step < 16 * unit && unit <= 256 * step && offset >= -unit &&
           offset < 16 * unit && border() >= -16 * unit && border() < unit && std::max(inputs, outputs) < 16384;
  }
  [[nodiscard]] std::int64_t nearest(std::int64_t i) const {
    return std::clamp<std::int64_t>((2 * (i * step + offset) + unit) / (2 * unit), 0, inputs - 1);
  }
};

TensorRef resized(TosaBuilder& build, tosa::ResizeMode mode, const TensorRef& input, const Sampling& y,
                  const Sampling& x, const TensorType& type) {
  return build.add(tosa::Resize{mode},
                   {input, build.shape({y.unit, y.step, x.unit, x.step}), build.shape({y.offset, x.offset}),
                    build.shape({y.border(), x.border()})},
                   type);
}

// TFLite finds its sources in float, so each candidate is held against them.
std::optional<Sampling> nearest_sampling(const Shape& sources, std::int64_t inputs) {
  const std::int64_t outputs = std::ssize(sources);
  for (const Sampling& candidate : {Sampling{2 * outputs, 2 * inputs, inputs - outputs, inputs, outputs},
                                    Sampling{2 * outputs, 2 * inputs, -outputs, inputs, outputs},
                                    Sampling{std::max<std::int64_t>(outputs - 1, 1), inputs - 1, 0, inputs, outputs}}) {
    std::int64_t i = 0;
    if (candidate.reduced().is_legal() &&
        std::ranges::all_of(sources, [&](std::int64_t source) { return source == candidate.nearest(i++); })) {
      return candidate.reduced();
    }
  }
  return std::nullopt;
}

// What this leaves, legalise-movement makes from slices.
void legalise_nearest(TosaBuilder& build, const Operation& operation, const tfl::Resampling& resize) {
  const Shape& shape = operation.input()->shape();
  const std::optional<Sampling> y = nearest_sampling(resize.sources(operation, 1), shape[1]);
  const std::optional<Sampling> x = nearest_sampling(resize.sources(operation, 2), shape[2]);
  if (y && x && is_quantized(operation.input()->element())) {
    build.finish(resized(build, tosa::ResizeMode::nearest_neighbor, build.signed_form(operation.input()), *y, *x,
                         signed_type(operation.output()->type)));
  }
}

// An axis of one input stays so, and is repeated afterwards.
Sampling bilinear_sampling(const Operation& operation, const tfl::ResizeBilinear& resize, std::size_t axis) {
  const std::int64_t inputs = operation.input()->shape()[axis];
  const std::int64_t outputs = operation.output()->shape()[axis];
  if (inputs == 1) {
    return {};
  }
  const int corner = resize.align_corners && outputs > 1 ? 1 : 0;
  Sampling sampling{2 * (outputs - corner), 2 * (inputs - corner), 0, inputs, outputs};
  if (is_signed(operation.input()->element())) {
    // These kernels round the ratio to ten bits.
    constexpr std::int64_t one = 1 << tfl::ResizeBilinear::fraction_bits;
    sampling.step = (one * (inputs - corner) + (outputs - corner) / 2) / (outputs - corner);
    sampling.unit = one;
  }
  sampling.offset = resize.half_pixel_centers ? sampling.step / 2 - sampling.unit / 2 : 0;
  if (outputs == 1) {
    sampling.step = sampling.unit;
  }
  if (!sampling.reduced().is_legal()) {
    refuse("resize-ratio", fmt::format("TOSA cannot resize an axis from {} to {} as TFLite does", inputs, outputs),
           "Resize in stages, each by a power of two from 1/8 to 256.");
  }
  return sampling.reduced();
}

// A sum of over 32 bits can only have its ties rounded up. On the inverted input, that rounds them down.
TensorRef wide_bilinear(TosaBuilder& build, const TensorRef& input, const Sampling& y, const Sampling& x, int bits) {
  const auto ties_up = [&](const TensorRef& values) {
    return build.rescale16(resized(build, tosa::ResizeMode::bilinear, values, y, x, {DataType::i48}),
                           {{1U << 14, 14 + bits}}, {DataType::i16});
  };
  const auto inverted = [&](const TensorRef& values) { return build.unary(tosa::Unary::Kind::bitwise_not, values); };
  const TensorRef up = ties_up(input);
  const TensorRef down = inverted(ties_up(inverted(input)));
  return build.select(build.binary(TosaBuilder::Kind::greater, build.cast(up, DataType::i32), 0), up, down);
}

void legalise_bilinear(TosaBuilder& build, const Operation& operation, const tfl::ResizeBilinear& resize) {
  require_quantized(*operation.input());
  const DataType type = operation.input()->element();
  const Sampling y = bilinear_sampling(operation, resize, 1);
  const Sampling x = bilinear_sampling(operation, resize, 2);
  const auto whole = static_cast<std::uint64_t>(y.unit * x.unit);
  const int bits = static_cast<int>(std::bit_width(whole)) - 1;
  const bool fits_32_bits = type != DataType::i16 || bits <= 15;
  TensorRef result = build.signed_form(operation.input());
  Promise promise;
  if (!fits_32_bits) {
    result = wide_bilinear(build, result, y, x, bits);
  } else if (result->shape()[1] > 1 || result->shape()[2] > 1) {
    // A multiplier that is a little too large rounds ties away from zero, as the signed kernels do.
    Multiplier multiplier{(1U << 30) + 1, 30 + bits};
    if (type == DataType::u8) {
      multiplier = Multiplier::of(1 / static_cast<double>(whole));
      if (!std::has_single_bit(whole) || bits > 15) {
        promise = Promise::within(1, "TFLite blends uint8 in float, and TOSA in integers");
      }
    }
    const TensorRef sums = resized(build, tosa::ResizeMode::bilinear, result, y, x,
                                   {type == DataType::i16 ? DataType::i48 : DataType::i32});
    result = build.rescale(sums, 0, {multiplier, Rounding::natural}, signed_type(operation.output()->type));
  }
  build.finish(broadcast_to(build.rewriter(), result, operation.output()->shape()), promise);
}

void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* resampling = operation.op.as<tfl::Resampling>();
  if (resampling != nullptr && resampling->kind == tfl::Resampling::Kind::resize_nearest) {
    legalise_nearest(build, operation, *resampling);
  } else if (const auto* bilinear = operation.op.as<tfl::ResizeBilinear>()) {
    legalise_bilinear(build, operation, *bilinear);
  }
}

}  // namespace

Pass legalise_resize() {
  return {.name = "legalise-resize",
          .summary = "Makes each resize TOSA's own, sampling at the very positions that TFLite does",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
