#pragma once

#include <string_view>
#include <vector>

#include "graph/operator.h"

namespace npuscope {

// Every operator, with its default attributes.
const std::vector<Operator>& all_operators();

// Null if there is none of that name.
const Operator* find_operator(std::string_view name);

// The attributes that differ from the operator's defaults.
Attributes given_attributes(const Operator& op);

}  // namespace npuscope
