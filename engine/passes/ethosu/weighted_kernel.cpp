#include "passes/ethosu/weighted_kernel.h"

#include <fmt/format.h>

#include <cmath>

namespace npuscope::passes {

void warn_of_ignored_zero_point(Rewriter& rewriter, const tfl::WeightedOperands& operands,
                                const tfl::Requantization& scaling) {
  const Quantization& weights = operands.weights->type.quantization;
  const DataType type = operands.input->element();
  const auto largest_input =
      std::max(highest_of(type) - operands.input->zero(), operands.input->zero() - lowest_of(type));
  const std::int64_t taps = operands.weights->size() / operands.output->shape().back();
  double effect = 0;
  std::int32_t zero = 0;
  for (std::size_t channel = 0; channel < scaling.multipliers.size(); ++channel) {
    const std::int32_t ignored = weights.zero(channel) - scaling.weight_zero;
    const double steps =
        static_cast<double>(std::abs(ignored) * taps * largest_input) * scaling.multipliers[channel].real();
    if (steps > effect) {
      effect = steps;
      zero = ignored;
    }
  }
  if (zero != 0) {
    rewriter.warn(fmt::format(
        "its weights have the zero point {}, which TFLite Micro ignores, and so does this compilation. Results may lie "
        "up to {:.0f} steps from what the file describes. Quantise the weights symmetrically, or give "
        "--force-symmetric-int-weights to accept this",
        zero, std::ceil(effect)));
  }
}

std::optional<npu::Kernel> weighted_kernel(Rewriter& rewriter, const tfl::WeightedOperands& operands,
                                           tfl::Activation activation, const Options& options) {
  if (!operands.weights->constant || (operands.bias && !operands.bias->constant)) {
    rewriter.decline(
        {"constant-weights",
         fmt::format("its {} computed at run time", operands.weights->constant ? "bias is" : "weights are"),
         "Freeze the weights and the bias before converting."});
    return std::nullopt;
  }
  const tfl::Requantization scaling = tfl::requantization(operands);
  if (!options.force_symmetric_int_weights) {
    warn_of_ignored_zero_point(rewriter, operands, scaling);
  }
  npu::Kernel kernel{.function = npu::Function::conv,
                     .input_zero = operands.input->zero(),
                     .weight_zero = scaling.weight_zero,
                     .output_zero = operands.output->zero(),
                     .multipliers = scaling.multipliers,
                     .rounding = scaling.rounding};
  const tfl::Range range = tfl::activation_range(activation, *operands.output);
  kernel.clamp_to(range.low, range.high, operands.output->element());
  return kernel;
}

kernels::Window simplified(kernels::Window window, const Shape& input, const Shape& output) {
  const auto simplify = [](kernels::Slide& slide, std::int64_t inputs, std::int64_t outputs) {
    slide.dilation = slide.taps == 1 ? 1 : slide.dilation;
    if (outputs == 1) {
      slide.stride = 1;
      slide.pad_after = static_cast<int>(slide.span() - slide.pad_before - inputs);
    }
  };
  simplify(window.y, input[1], output[1]);
  simplify(window.x, input[2], output[2]);
  return window;
}

}  // namespace npuscope::passes
