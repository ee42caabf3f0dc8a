#pragma once

#include <cstdint>

#include "graph/operation.h"

namespace npuscope {

// The kind of work that an operation does, in terms that suit both a source's operators and recovered layers.
enum class Role : std::uint8_t { reshape, movement, weighted, pool, add, sub, mul, table, other };

Role role_of(const Operation& operation);

constexpr bool only_moves(Role role) { return role <= Role::movement; }

}  // namespace npuscope
