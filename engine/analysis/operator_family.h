#pragma once

#include <cstdint>

#include "graph/operation.h"

namespace npuscope {

// What a reader would call an operation's work. It is the same for an operator, its kernel and its recovered layer.
enum class Family : std::uint8_t { convolution, pooling, arithmetic, activation, movement, other };

Family family_of(const Operation& operation);

}  // namespace npuscope
