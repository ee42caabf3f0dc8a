#pragma once

#include <string>
#include <vector>

#include "analysis/streams.h"

// Small models, which seeds are made from and which the targets for other files are tried on.
namespace npuscope::fuzz {

// The arena that a bare command stream gets.
inline constexpr std::int64_t stream_arena_bytes = 4096;

// As graph text.
std::string small_convolution();

// The same, compiled to one kernel that reads its weights where they lie.
EmbeddedStream compiled_convolution();

// Each operator in each integer type, and a few networks.
std::vector<Module> sample_modules();

}  // namespace npuscope::fuzz
