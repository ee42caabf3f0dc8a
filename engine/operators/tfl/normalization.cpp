#include "operators/tfl/normalization.h"

#include <cmath>
#include <numeric>

#include "numerics/normalization.h"
#include "numerics/softmax.h"
#include "operators/centred.h"
#include "operators/checks.h"
#include "operators/tfl/map_rows.h"

namespace npuscope::tfl {
namespace {

const Shape& rows_shape(const Operation& operation) {
  require_element(*operation.input(), {DataType::f32, DataType::i8});
  require_activation_type(operation);
  require(operation.input()->rank() > 0, "its input has no axis");
  return operation.input()->shape();
}

void log_softmax_of_reals(std::span<float> row) {
  const float largest = std::ranges::max(row);
  float sum = 0;
  for (float& value : row) {
    value -= largest;
    sum += std::exp(value);
  }
  const float logarithm = std::log(sum);
  for (float& value : row) {
    value -= logarithm;
  }
}

void normalize_reals(std::span<float> row) {
  const float length = std::max(std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0F)), 1e-6F);
  for (float& value : row) {
    value /= length;
  }
}

}  // namespace

Shape LogSoftmax::infer(const Operation& operation) const {
  const Shape& shape = rows_shape(operation);
  const Tensor& output = *operation.output();
  require<Unsupported>(output.element() == DataType::f32 || (output.scale() == 0.0625F && output.zero() == 127),
                       "TFLite needs its output to have the scale 1/16 and the zero point 127");
  return shape;
}

Array LogSoftmax::evaluate(const Call& call) const {
  if (call.input().element() == DataType::f32) {
    return map_rows(call, call.value().as<float>(), log_softmax_of_reals);
  }
  const float step = call.input().scale();
  const std::vector<std::int64_t> table = softmax8_exp_table(1, step);
  return map_rows(call, call.value().as<std::int32_t>(),
                  [&](std::span<std::int32_t> row) { log_softmax8(row, table, step); });
}

Shape L2Normalization::infer(const Operation& operation) const {
  require<Unsupported>(activation == Activation::none, "TFLite does not run it with an activation");
  return rows_shape(operation);
}

Array L2Normalization::evaluate(const Call& call) const {
  if (call.input().element() == DataType::f32) {
    return map_rows(call, call.value().as<float>(), normalize_reals);
  }
  return map_rows(call, centred(call.value(), call.input()), l2_normalize8);
}

}  // namespace npuscope::tfl
