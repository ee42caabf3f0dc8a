#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "numerics/data_type.h"
#include "numerics/multiplier.h"

// TFLite's fixed-point softmax.
namespace npuscope {

// Entry 255 − d is exp(−beta × scale × d) with 31 fraction bits, for an input that lies d below its row's maximum.
std::vector<std::int64_t> softmax8_exp_table(double beta, double input_scale);

// One row of 8-bit inputs, given that table. The output has 8 or 16 bits, and its lowest value stands for 0.
void softmax8(std::span<std::int32_t> row, std::span<const std::int64_t> exp_table, DataType output_type);

// 513 samples each, with 15 fraction bits: exp(x) for x from −10 to 0, and 1 / (1 + x) for x from 0 to 1.
const std::vector<std::int64_t>& softmax16_exp_table();
const std::vector<std::int64_t>& softmax16_reciprocal_table();

// Takes differences from the row's maximum to the units of softmax16_exp_table().
Multiplier softmax16_input_multiplier(double beta, double input_scale);

void softmax16(std::span<std::int32_t> row, Multiplier input_multiplier);

}  // namespace npuscope
