#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/dataflow.h"
#include "analysis/layer_labels.h"
#include "analysis/timeline.h"

namespace npuscope {

// The NPU's time on one imported operator, on several that were fused, or on one recovered layer.
struct LayerCost {
  std::string title;
  OperationRef source;  // the last of `sources`, which has the name that the user knows; null if there is none
  Operations sources;
  std::vector<std::size_t> layers;  // the recovered ones that it covers
  std::int64_t commands = 0;        // kernels
  std::int64_t cycles = 0;          // waits included, so that all layers add up to the timeline's total
  std::map<ethosu::Limit, std::int64_t> cycles_by_limit;
  ethosu::Limit limit = ethosu::Limit::waiting;  // that of the most cycles
};

// Both put the dearest first. This one goes by where the timeline's operations came from, and where it has none, by
// the kind of command.
std::vector<LayerCost> layer_costs(const Timeline& timeline, const Graph& imported);
// This one goes by the recovered layers, and joins those with the same label. `labels` may be empty.
std::vector<LayerCost> layer_costs(const Timeline& timeline, const Dataflow& flow,
                                   const std::vector<LayerLabel>& labels = {});

// The cycles that two compiled files spend on the same work.
struct CostChange {
  std::string title;
  std::vector<std::size_t> first_layers;
  std::vector<std::size_t> second_layers;
  std::int64_t first = 0;
  std::int64_t second = 0;
};

// The largest change first. Each side adds up to its total. `labels` give the second's layers in terms of the first's.
std::vector<CostChange> cost_changes(const Timeline& first_timeline, const Dataflow& first,
                                     const Timeline& second_timeline, const Dataflow& second,
                                     const std::vector<LayerLabel>& labels);

}  // namespace npuscope
