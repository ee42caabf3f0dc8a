#pragma once

#include <cstdint>

#include "ethosu/stream.h"

// Sizes that only damage gives. They are refused as a file is opened, so that no reader of a stream walks over them.
namespace npuscope::ethosu {

// Throws if a feature map is past the limit, or lies over itself many times.
void require_plausible(const Kernel& kernel);

// Throws if a job reads far more than exists: `bytes_with_values` and what the jobs before it write. Returns that sum.
std::int64_t require_plausible(const Stream& stream, std::int64_t bytes_with_values);

}  // namespace npuscope::ethosu
