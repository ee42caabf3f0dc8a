#include "analysis/layer_costs.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace npuscope {
namespace {

using Lane = TimelineEntry::Lane;

LayerCost layer_named(Operations sources, std::string otherwise) {
  if (sources.empty()) {
    return {std::move(otherwise)};
  }
  return {title_of(sources), std::ranges::max(sources, {}, &Operation::id), sources};
}

// Entries are joined where `layer_of` gives them the same title.
std::vector<LayerCost> summed(const Timeline& timeline,
                              const std::function<LayerCost(const TimelineEntry&)>& layer_of) {
  std::vector<LayerCost> layers;
  std::map<std::string, std::size_t> positions;
  for (const TimelineEntry& entry : timeline.entries) {
    if (entry.lane != Lane::npu && entry.charged == 0) {
      continue;
    }
    const LayerCost own = layer_of(entry);
    const std::size_t position = positions.try_emplace(own.title, layers.size()).first->second;
    if (position == layers.size()) {
      layers.push_back(own);
    }
    LayerCost& layer = layers[position];
    layer.layers.insert(layer.layers.end(), own.layers.begin(), own.layers.end());
    layer.commands += entry.lane == Lane::npu ? 1 : 0;
    layer.cycles += entry.charged;
    layer.cycles_by_limit[entry.limit] += entry.charged - entry.waited;
    layer.cycles_by_limit[ethosu::Limit::waiting] += entry.waited;
  }
  for (LayerCost& layer : layers) {
    std::ranges::sort(layer.layers);
    layer.layers.erase(std::ranges::unique(layer.layers).begin(), layer.layers.end());
    layer.limit =
        std::ranges::max_element(layer.cycles_by_limit, {}, [](const auto& share) { return share.second; })->first;
    std::erase_if(layer.cycles_by_limit, [](const auto& share) { return share.second == 0; });
  }
  std::ranges::stable_sort(layers, std::greater(), &LayerCost::cycles);
  return layers;
}

}  // namespace

std::vector<LayerCost> layer_costs(const Timeline& timeline, const Graph& imported) {
  const Sources sources(imported);
  return summed(timeline, [&](const TimelineEntry& entry) {
    return layer_named(entry.operation ? sources.of(*entry.operation) : Operations(), entry.title);
  });
}

std::vector<LayerCost> layer_costs(const Timeline& timeline, const Dataflow& flow,
                                   const std::vector<LayerLabel>& labels) {
  return summed(timeline, [&](const TimelineEntry& entry) {
    const std::size_t index = flow.job_layers.at(entry.stream).at(entry.index);
    LayerCost layer = layer_named(labels.empty() ? Operations() : labels[index].operations, flow.label(index));
    layer.layers = {index};
    return layer;
  });
}

std::vector<CostChange> cost_changes(const Timeline& first_timeline, const Dataflow& first,
                                     const Timeline& second_timeline, const Dataflow& second,
                                     const std::vector<LayerLabel>& labels) {
  // Layers that the second file does as one count with the last of them.
  std::vector<std::size_t> rows(first.layers.size());
  std::iota(rows.begin(), rows.end(), 0);
  for (const LayerLabel& label : labels) {
    for (const OperationRef& operation : label.operations) {
      rows[operation->id] = std::max<std::size_t>(rows[operation->id], label.operations.back()->id);
    }
  }
  for (std::size_t layer = rows.size(); layer-- > 0;) {
    rows[layer] = rows[rows[layer]];
  }

  std::vector<CostChange> changes(rows.size());
  for (std::size_t layer = 0; layer < rows.size(); ++layer) {
    changes[layer].title = first.label(layer);
    changes[rows[layer]].first_layers.push_back(layer);
  }
  for (const LayerCost& cost : layer_costs(first_timeline, first)) {
    changes[rows[cost.layers.front()]].first += cost.cycles;
  }
  for (const LayerCost& cost : layer_costs(second_timeline, second)) {
    const Operations& counterparts = labels[cost.layers.front()].operations;
    CostChange& change = counterparts.empty() ? changes.emplace_back(CostChange{"only in the second: " + cost.title})
                                              : changes[rows[counterparts.back()->id]];
    change.second += cost.cycles;
    change.second_layers.push_back(cost.layers.front());
  }
  std::erase_if(changes, [](const CostChange& change) { return change.first == 0 && change.second == 0; });
  for (CostChange& change : changes) {
    std::ranges::sort(change.second_layers);
    if (change.first_layers.size() > 1) {
      change.title += fmt::format(", and {} before it", change.first_layers.size() - 1);
    }
  }
  std::ranges::stable_sort(changes, std::greater(),
                           [](const CostChange& change) { return std::abs(change.second - change.first); });
  return changes;
}

}  // namespace npuscope
