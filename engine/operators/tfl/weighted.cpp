#include "operators/tfl/weighted.h"

#include "operators/checks.h"

namespace npuscope::tfl {

void WeightedOperands::check(std::int64_t channels) const {
  const DataType type = input->element();
  require_element(*weights, {type == DataType::i16 ? DataType::i8 : type});
  if (bias) {
    if (type == DataType::i16) {
      require_element(*bias, {DataType::i32, DataType::i64});
    } else {
      require_element(*bias, {type == DataType::f32 ? DataType::f32 : DataType::i32});
    }
    require(bias->size() == channels, "there are {} biases for {} output channels", bias->size(), channels);
  }
  if (type != DataType::f32) {
    const std::int64_t scales = std::ssize(weights->type.quantization.scales);
    require<Unsupported>(scales > 0, "the weights have no scale");
    require(scales == 1 || scales == channels, "the weights have {} scales for {} output channels", scales, channels);
  }
}

Requantization requantization(const WeightedOperands& operands) {
  const DataType type = operands.input->element();
  const Quantization& weights = operands.weights->type.quantization;
  // The older kernels have one scale for all channels. They honour the weights' zero point.
  const bool per_tensor_kernel = type == DataType::u8 || (operands.is_fully_connected && !weights.is_per_channel());
  const DataType bias_type = operands.bias ? operands.bias->element() : operands.bias_type_option;
  const bool wide_sums = type == DataType::i16 && bias_type != DataType::i32;
  // TFLite Micro has no uint8 kernels, so those follow LiteRT, which rounds a fully connected layer once.
  const bool rounds_once = wide_sums || (type == DataType::u8 && operands.is_fully_connected);

  Requantization result{.rounding = rounds_once ? Rounding::natural : Rounding::twice,
                        .weight_zero = per_tensor_kernel ? weights.zero() : 0};
  for (const float weight_scale : weights.scales) {
    // A pruned channel may have a scale of 0.
    const double product = double{operands.input->scale()} * weight_scale;
    const double real = product / operands.output->scale();
    Multiplier multiplier = Multiplier::of(real);
    if (rounds_once && !wide_sums && multiplier.real() == real) {
      // Only an exact multiplier has ties. LiteRT takes them away from zero, and so does one that is a little larger.
      ++multiplier.value;
    }
    result.multipliers.push_back(wide_sums ? multiplier.reduced_to_15_bits() : multiplier);
  }
  return result;
}

Array finish_sums(const Call& call, std::vector<float> sums, const Array* bias, Activation activation) {
  if (bias) {
    const std::vector<float> biases = bias->as<float>();
    for (std::size_t pixel = 0; pixel < sums.size(); pixel += biases.size()) {
      for (std::size_t channel = 0; channel < biases.size(); ++channel) {
        sums[pixel + channel] += biases[channel];
      }
    }
  }
  return activated(call, std::move(sums), activation);
}

Array finish_sums(const Call& call, std::vector<std::int64_t> sums, const Array* bias, const Requantization& scaling,
                  Activation activation) {
  const std::size_t channels = call.output().shape().empty() ? 1 : call.output().shape().back();
  const auto biases = bias ? bias->as<std::int64_t>() : std::vector<std::int64_t>(channels);
  const std::size_t step = scaling.multipliers.size() > 1 ? 1 : 0;
  for (std::size_t pixel = 0; pixel < sums.size(); pixel += channels) {
    for (std::size_t channel = 0; channel < channels; ++channel) {
      std::int64_t& sum = sums[pixel + channel];
      sum = scale(sum + biases[channel], scaling.multipliers[channel * step], scaling.rounding);
    }
  }
  return activated(call, std::move(sums), activation);
}

}  // namespace npuscope::tfl
