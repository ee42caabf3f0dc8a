#include "analysis/real_values.h"

#include <algorithm>

namespace npuscope {
namespace {

// Replaces each value with convert(value, scale, zero point).
template <class Convert>
std::vector<double> converted(std::vector<double> values, const TensorType& type, const Convert& convert) {
  if (!has_scale(type) || values.empty()) {
    return values;
  }
  const Quantization& quantization = type.quantization;
  // The bias of a depthwise convolution may name the weights' axis, which it does not have.
  const bool has_axis = quantization.axis >= 0 && quantization.axis < std::ssize(type.shape);
  const std::size_t run =
      quantization.is_per_channel() && has_axis ? dense_strides(type.shape)[quantization.axis] : values.size();
  const std::size_t length = has_axis ? run : 1;
  for (std::size_t start = 0; start < values.size(); start += length) {
    const std::size_t channel = start / length % quantization.scales.size();
    const double scale = quantization.scales[channel];
    const double zero = quantization.zero(channel);
    for (std::size_t i = start; i < std::min(start + length, values.size()); ++i) {
      values[i] = convert(values[i], scale, zero);
    }
  }
  return values;
}

}  // namespace

bool has_scale(const TensorType& type) {
  return is_integer(type.element) &&
         std::ranges::any_of(type.quantization.scales, [](float scale) { return scale > 0; });
}

std::vector<double> real_values(const Array& stored, const TensorType& type) {
  return converted(stored.as<double>(), type,
                   [](double value, double scale, double zero) { return scale * (value - zero); });
}

std::vector<double> in_stored_units(std::vector<double> reals, const TensorType& type) {
  return converted(std::move(reals), type,
                   [](double real, double scale, double zero) { return scale > 0 ? real / scale + zero : zero; });
}

}  // namespace npuscope
