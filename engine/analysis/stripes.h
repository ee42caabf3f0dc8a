#pragma once

#include <cstdint>

#include "ethosu/job.h"

// Whether two kernels are pieces of one operation, as far as their registers tell.
namespace npuscope::stripes {

// They compute the same thing on maps laid out in the same way. Padding, sizes, addresses and weights may differ.
bool alike(const ethosu::Kernel& a, const ethosu::Kernel& b);

// `next` makes the same rows as `previous`, and the channels after its own.
bool continues_channels(const ethosu::Kernel& previous, const ethosu::Kernel& next);

// Where the row after the kernel's output starts, unless a rolling buffer wraps there.
std::int64_t address_below(const ethosu::Kernel& kernel);

// `next` starts reading further down the input of `previous`. It need not where a rolling buffer wraps.
bool reads_on(const ethosu::Kernel& previous, const ethosu::Kernel& next);

// Both transpose a plane of the same size, which is how a tensor with more axes is transposed.
bool continues_transposing(const ethosu::Kernel& previous, const ethosu::Kernel& next);

// Its rows lie closer together than its columns, so that writing or reading it transposes.
bool is_turned(const ethosu::FeatureMap& map);

// A pool of one element with no activation function. It may still rescale or clamp.
bool is_copy(const ethosu::Kernel& kernel);

}  // namespace npuscope::stripes
