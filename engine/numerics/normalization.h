#pragma once

#include <cstdint>
#include <span>

#include "numerics/multiplier.h"

// TFLite's fixed-point ways to divide by a value that is known only at run time.
namespace npuscope {

// 1 / sqrt(value). It is 1 for 0.
Multiplier inverse_square_root(std::int32_t value);

// dividend / divisor × multiplier. The divisor is not zero.
std::int64_t scaled_quotient(std::int32_t dividend, std::int32_t divisor, Multiplier multiplier);

// One row without its zero point, to int8 in units of 1/128.
void l2_normalize8(std::span<std::int32_t> row);

// One int8 row, to int8 in units of 1/16 with 127 for 0. The table is softmax8_exp_table()'s, for a beta of 1.
void log_softmax8(std::span<std::int32_t> row, std::span<const std::int64_t> exp_table, float input_scale);

}  // namespace npuscope
