#include "graph/tensor.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/lazily_at.h"
#include "base/text.h"

namespace npuscope {

float Quantization::scale(std::size_t channel) const {
  require<Unsupported>(!empty(), "it has no quantisation scale");
  const float value = scales.at(is_per_channel() ? channel : 0);
  require(std::isfinite(value) && value > 0, "its scale is {}, and must be positive", value);
  return value;
}

std::int32_t Quantization::zero(std::size_t channel) const {
  return zero_points.empty() ? 0 : static_cast<std::int32_t>(zero_points[std::min(channel, zero_points.size() - 1)]);
}

std::string type_text(const TensorType& type) {
  return fmt::format("{}{}", name_of(type.element), shape_text(type.shape));
}

void check_zero_points(const TensorType& type) {
  for (const std::int64_t zero : type.quantization.zero_points) {
    require(!is_quantized(type.element) || (zero >= lowest_of(type.element) && zero <= highest_of(type.element)),
            "its zero point {} does not fit {}", zero, name_of(type.element));
  }
}

float Tensor::scale(std::size_t channel) const {
  return lazily_at([&] { return "tensor " + label(); }, [&] { return type.quantization.scale(channel); });
}

std::string Tensor::label() const {
  return name.empty() ? fmt::format("#{}", id) : fmt::format("'{}'", abbreviated(name));
}

}  // namespace npuscope
