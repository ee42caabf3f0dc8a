#include "operators/tfl/softmax.h"

#include <cmath>

#include "numerics/softmax.h"
#include "operators/checks.h"
#include "operators/tfl/map_rows.h"

namespace npuscope::tfl {
namespace {

void softmax_float(std::span<float> row, float beta) {
  const float largest = std::ranges::max(row);
  float sum = 0;
  for (float& value : row) {
    value = std::exp((value - largest) * beta);
    sum += value;
  }
  for (float& value : row) {
    value /= sum;
  }
}

}  // namespace

Shape Softmax::infer(const Operation& operation) const {
  const Tensor& input = *operation.input();
  if (input.element() != DataType::i8 || operation.output()->element() != DataType::i16) {
    require_activation_type(operation);
  }
  require(input.rank() > 0, "its input has no axis");
  return input.shape();
}

Array Softmax::evaluate(const Call& call) const {
  const Tensor& input = call.input();
  if (input.element() == DataType::f32) {
    return map_rows(call, call.value().as<float>(), [&](std::span<float> row) { softmax_float(row, beta); });
  }
  if (input.element() == DataType::i16) {
    const Multiplier multiplier = softmax16_input_multiplier(beta, input.scale());
    return map_rows(call, call.value().as<std::int32_t>(),
                    [&](std::span<std::int32_t> row) { softmax16(row, multiplier); });
  }
  const std::vector<std::int64_t> table = softmax8_exp_table(beta, input.scale());
  return map_rows(call, call.value().as<std::int32_t>(),
                  [&](std::span<std::int32_t> row) { softmax8(row, table, call.output().element()); });
}

}  // namespace npuscope::tfl
