#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.h"

// The lossless code in which the NPU reads its weights.
namespace npuscope::ethosu {

// Weights lie in -255..255. The result is a multiple of 16 bytes, and empty only if there are no weights.
Bytes compress_weights(std::span<const std::int16_t> weights);

// Throws if the stream is damaged, or holds more than `most` weights.
std::vector<std::int16_t> decompress_weights(ByteView stream, std::int64_t most);

}  // namespace npuscope::ethosu
