#include <utility>

#include "operators/tfl/transpose_conv.h"
#include "passes/building.h"
#include "passes/ethosu/shared_lowerings.h"
#include "passes/ethosu/weighted_kernel.h"
#include "passes/pass.h"

// Outputs whose positions are equal modulo the stride, a phase, use the same taps, and so are an ordinary convolution.
// That wastes no work on inserted zeros, and takes any stride.
namespace npuscope::passes {
namespace {

// The convolution that makes `phases` neighbouring phases of one axis, from `first_phase` on.
struct PhaseSlide {
  kernels::Slide source;
  int first_phase = 0;
  kernels::Slide slide;

  PhaseSlide(const kernels::Slide& transposed, int first, int phases, std::int64_t inputs, std::int64_t outputs)
      : source(transposed), first_phase(first) {
    slide.pad_before = std::max(source.taps - 1 - source.pad_before - first, 0) / source.stride;
    slide.taps = slide.pad_before + 1 + (first + phases - 1 + source.pad_before) / source.stride;
    slide.pad_after = static_cast<int>(slide.inputs(divide_up(outputs, source.stride)) - inputs);
    // No window may lie wholly in the padding, so reach back to the input with taps of zero.
    const int reach = std::max(slide.pad_after - slide.taps + 1, 0);
    slide.taps += reach;
    slide.pad_before += reach;
  }

  // The original tap that stands at `tap` for this phase, or −1.
  [[nodiscard]] std::int64_t source_tap(std::int64_t phase, std::int64_t tap) const {
    const std::int64_t index = first_phase + phase + source.pad_before - (tap - slide.pad_before) * source.stride;
    return index >= 0 && index < source.taps ? index : -1;
  }
};

// One filter for each phase of the width and each output channel, so that the result is interleaved already.
TensorRef phase_weights(Rewriter& rewriter, const Tensor& weights, std::int32_t zero, const PhaseSlide& y,
                        const PhaseSlide& x) {
  const Shape& from = weights.shape();
  const Shape shape{x.source.stride * from[0], y.slide.taps, x.slide.taps, from[3]};
  Array result = Array::filled(weights.element(), shape, zero);
  for (std::int64_t index = 0; index < element_count(shape, 0, 3); ++index) {
    const Shape position = coordinates_of(index, {x.source.stride, from[0], shape[1], shape[2]});
    const std::int64_t row = y.source_tap(0, position[2]);
    const std::int64_t column = x.source_tap(position[0], position[3]);
    if (row >= 0 && column >= 0) {
      std::copy_n(&weights.constant->bytes[((position[1] * from[1] + row) * from[2] + column) * from[3]], from[3],
                  &result.bytes[index * from[3]]);
    }
  }
  return rewriter.constant(std::move(result));
}

void lower(Rewriter& rewriter, const Op<tfl::TransposeConv>& op, const Options& options) {
  const tfl::WeightedOperands operands = op.attributes().operands(*op);
  const std::optional<npu::Kernel> kernel =
      accepts_type(rewriter, *op, 2) ? weighted_kernel(rewriter, operands, op.attributes().activation, options)
                                     : std::nullopt;
  if (!kernel) {
    return;
  }
  const kernels::Window window = op.attributes().window(*op);
  replace_reshaped(rewriter, *op,
                   add_transposed_convolution(rewriter, *kernel, window,
                                              {operands.input, operands.weights, operands.bias}, op.output()->type));
}

}  // namespace

TensorRef add_transposed_convolution(Rewriter& rewriter, npu::Kernel kernel, const kernels::Window& window,
                                     const Tensors& operands, const TensorType& type) {
  const Shape& input = operands[0]->shape();
  const Shape& output = type.shape;
  const std::int64_t filters = element_count({window.y.stride, window.x.stride, output[3]}) / window.y.stride;
  const std::vector<Multiplier> multipliers = std::exchange(kernel.multipliers, {});
  for (std::int64_t filter = 0; filter < (multipliers.size() > 1 ? filters : std::ssize(multipliers)); ++filter) {
    kernel.multipliers.push_back(multipliers[filter % multipliers.size()]);
  }
  const TensorRef bias =
      operands[2] ? tiled(rewriter, reshaped(rewriter, operands[2], {output[3]}), 0, window.x.stride) : nullptr;

  const PhaseSlide x(window.x, 0, window.x.stride, input[2], output[2]);
  Tensors rows;
  for (int phase = 0; phase < window.y.stride; ++phase) {
    const PhaseSlide y(window.y, phase, 1, input[1], output[1]);
    kernel.window = {y.slide, x.slide};
    const TensorRef weights = phase_weights(rewriter, *operands[1], kernel.weight_zero, y, x);
    rows.push_back(rewriter.add(kernel, {operands[0], weights, bias}, type));
  }
  // Side by side, the phases of one row are the next rows of the result.
  const Shape whole{output[0], round_up(output[1], window.y.stride), round_up(output[2], window.x.stride), output[3]};
  const TensorRef result = reshaped(rewriter, joined(rewriter, rows, 2), whole);
  return sliced(rewriter, sliced(rewriter, result, 1, 0, output[1]), 2, 0, output[2]);
}

Pass lower_transposed_convolution() {
  return {.name = "lower-transposed-convolution",
          .summary = "Makes each transposed convolution a few ordinary ones whose results interleave",
          .run = for_each<tfl::TransposeConv>(lower)};
}

}  // namespace npuscope::passes
