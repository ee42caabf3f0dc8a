#pragma once

#include <fmt/format.h>

#include "passes/building.h"

// A function with one slope on each side of zero is the sum of its two halves, of which one is always 0.
namespace npuscope::passes {

enum class Half : std::uint8_t { negative, positive };

// `input` less its zero point, times `slope`, as int16; and 0 on the other side of zero.
inline TensorRef scaled_half(Rewriter& rewriter, const TensorRef& input, Multiplier slope, Half half) {
  npu::Kernel kernel{.input_zero = input->zero(), .multipliers = {slope}};
  kernel.clamp = half == Half::positive ? std::pair(0, 32767) : std::pair(-32768, 0);
  return add_elementwise(rewriter, kernel, {input}, {DataType::i16});
}

// False, with the reason recorded, for int16 with a zero point: 16-bit steps would saturate before it does.
inline bool is_symmetric(Rewriter& rewriter, const Tensor& tensor) {
  if (tensor.element() == DataType::i16 && tensor.zero() != 0) {
    rewriter.decline({"zero-point",
                      fmt::format("the int16 tensor {} has the zero point {}", tensor.label(), tensor.zero()),
                      "Quantise 16-bit tensors symmetrically."});
    return false;
  }
  return true;
}

}  // namespace npuscope::passes
