#include "operators/tfl/sigmoid.h"

#include "numerics/sigmoid16.h"
#include "numerics/tables.h"
#include "operators/checks.h"
#include "operators/tfl/mapping.h"

namespace npuscope::tfl {

Shape Sigmoid::infer(const Operation& operation) const {
  require_input_count(operation, 1);
  require_activation_type(operation);
  return operation.input()->shape();
}

Array Sigmoid::evaluate(const Call& call) const {
  const Tensor& input = call.input();
  const auto real = [&](float x) { return is_tanh ? std::tanh(x) : 1 / (1 + std::exp(-x)); };
  switch (input.element()) {
    case DataType::f32: return map_reals(call, real);
    case DataType::u8: return map_through_reals(call, real);
    case DataType::i8:
      return map_quantized(call, [&](std::int32_t stored) {
        return (is_tanh ? tanh8 : sigmoid8)(stored - input.zero(), input.scale());
      });
    default: {
      const Multiplier multiplier = sigmoid16_input_multiplier(input.scale(), is_tanh);
      return map_quantized(call, [&](std::int32_t stored) {
        return (is_tanh ? tanh16 : sigmoid16)(scale(stored, multiplier, Rounding::natural));
      });
    }
  }
}

}  // namespace npuscope::tfl
