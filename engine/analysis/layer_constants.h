#pragma once

#include <optional>

#include "analysis/dataflow.h"

// The constants of a recovered layer, decoded. These throw if the bytes are damaged.
namespace npuscope {

struct LayerWeights {
  // i16, less their zero point: [outputs, height, width, inputs], or [1, height, width, channels] if depthwise.
  // Absent for a pool, which may have only the other three.
  std::optional<Array> weights;
  // i64, for each output channel. The real multiplier is multiplier × 2^-shift.
  Array biases;
  Array multipliers;
  Array shifts;
};

// Empty if the layer has none among the constants.
std::optional<LayerWeights> weights_of(const Dataflow& flow, const Layer& layer);

// The bytes that its weights and scale records take in the file.
std::int64_t encoded_bytes(const Layer& layer);

// From the lowest index up: 256 entries, or the 513 samples of a 16-bit table. Empty if it has none.
std::vector<std::int64_t> table_of(const Dataflow& flow, const Layer& layer);

}  // namespace npuscope
