#pragma once

#include <map>

#include "analysis/timeline.h"

// Costs, which are known only after the last pass, laid on the graph of any step.
namespace npuscope {

// By operation id. An operation of which nothing is known is absent.
using OperationFigures = std::map<int, double>;

// Estimated cycles, waits included. Work that was fused counts with the operation that is most like the kernel.
OperationFigures cycles_by_operation(const Timeline& timeline, const Graph& graph);

// The most bytes of the arena that are alive while it runs. The plan is allocated.
OperationFigures alive_bytes_by_operation(const Plan& plan, const Graph& graph);

OperationFigures result_bytes_by_operation(const Graph& graph);

}  // namespace npuscope
