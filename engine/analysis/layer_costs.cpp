#include "analysis/layer_costs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace npuscope {
namespace {

LayerCost layer_of(const TimelineEntry& entry, const std::map<int, OperationRef>& sources) {
  LayerCost layer;
  for (const int origin : entry.operation ? entry.operation->origins : std::vector<int>()) {
    if (const auto found = sources.find(origin); found != sources.end()) {
      layer.title += fmt::format("{}#{} {}", layer.source ? " + " : "", origin, printable(found->second->op.title()));
      // The latest of them writes the result, and so has the name that the user knows.
      layer.source = layer.source && layer.source->id > origin ? layer.source : found->second;
    }
  }
  return layer.source ? layer : LayerCost{entry.title};
}

}  // namespace

std::vector<LayerCost> layer_costs(const Timeline& timeline, const Graph& imported) {
  std::map<int, OperationRef> sources;
  for (const OperationRef& operation : imported.operations) {
    sources[operation->id] = operation;
  }
  std::vector<LayerCost> layers;
  std::vector<std::int64_t> longest;
  std::map<std::string, std::size_t> positions;
  for (const TimelineEntry& entry : timeline.entries) {
    if (entry.lane != TimelineEntry::Lane::npu) {
      continue;
    }
    LayerCost layer = layer_of(entry, sources);
    const std::size_t position = positions.try_emplace(layer.title, layers.size()).first->second;
    if (position == layers.size()) {
      layers.push_back(std::move(layer));
      longest.push_back(-1);
    }
    const std::int64_t cycles = entry.end - entry.start;
    ++layers[position].commands;
    layers[position].cycles += cycles;
    if (cycles > longest[position]) {
      longest[position] = cycles;
      layers[position].limit = entry.limit;
    }
  }
  std::ranges::stable_sort(layers, std::greater(), &LayerCost::cycles);
  return layers;
}

}  // namespace npuscope
