#pragma once

#include <vector>

#include "numerics/multiplier.h"
#include "operators/tfl/options.h"

// What convolutions and fully connected layers share.
namespace npuscope::tfl {

struct WeightedOperands {
  TensorRef input;
  TensorRef weights;
  TensorRef bias;  // may be null
  TensorRef output;
  DataType bias_type_option = DataType::f32;  // says how wide the sums are where there is no bias
  bool is_fully_connected = false;

  // Throws unless the types go together, and the bias and the scales suit the output's channels.
  void check(std::int64_t channels) const;
};

// From sums of products to output steps, as the reference kernel for these types does it.
struct Requantization {
  std::vector<Multiplier> multipliers;  // one, or one for each output channel
  Rounding rounding = Rounding::twice;
  std::int32_t weight_zero = 0;
};

Requantization requantization(const WeightedOperands& operands);

// The call's result, from sums with the output channel innermost. `bias` may be null.
Array finish_sums(const Call& call, std::vector<float> sums, const Array* bias, Activation activation);
Array finish_sums(const Call& call, std::vector<std::int64_t> sums, const Array* bias, const Requantization& scaling,
                  Activation activation);

}  // namespace npuscope::tfl
