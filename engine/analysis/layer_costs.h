#pragma once

#include <string>
#include <vector>

#include "analysis/timeline.h"

namespace npuscope {

// The NPU's time on one imported operator, or on several that were fused.
struct LayerCost {
  std::string title;
  OperationRef source;  // null in a file compiled elsewhere, whose commands are grouped by their description
  std::int64_t commands = 0;
  std::int64_t cycles = 0;
  ethosu::Limit limit = ethosu::Limit::waiting;  // of its longest command
};

// The dearest first. Transfers overlap the kernels, and are not counted.
std::vector<LayerCost> layer_costs(const Timeline& timeline, const Graph& imported);

}  // namespace npuscope
