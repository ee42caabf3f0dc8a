#pragma once

#include <optional>
#include <span>
#include <string>

#include "plan/step.h"

// Follows one operation through the stages.
namespace npuscope {

// What stands for `operation` in another step's graph: itself, or what writes its result, or what does the work of the
// same imported operator. Null if nothing does.
OperationRef counterpart(const Graph& graph, const Operation& operation);

// The stage nearest to `near` that has this very operation, in any of its graphs.
std::optional<std::size_t> stage_holding(std::span<const Stage> stages, const OperationRef& operation,
                                         std::size_t near);

// `name` is the name of an operation's result, or "#12" for its id. Null if there is none.
OperationRef find_operation(const Graph& graph, const std::string& name);

}  // namespace npuscope
