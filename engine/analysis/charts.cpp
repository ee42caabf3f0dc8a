#include "analysis/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"

namespace npuscope {
namespace {

using Lane = TimelineEntry::Lane;

constexpr double kib = 1024;
constexpr double margin = 0.08;

Hue hue_of(ethosu::Limit limit) {
  constexpr std::array hues{Hue::blue, Hue::sky, Hue::green, Hue::vermilion, Hue::orange, Hue::grey};
  return hues.at(static_cast<int>(limit));
}

Hue hue_of(MemoryBlock::Kind kind) {
  constexpr std::array hues{Hue::yellow, Hue::green, Hue::vermilion, Hue::blue, Hue::sky, Hue::purple, Hue::orange};
  return hues.at(static_cast<int>(kind));
}

// The NPU has two lanes' height, in which the layers of a cascade step down.
struct Lanes {
  double layers = 0;
  double npu = 1;
  double dma = 3;
  double wait = 4;
  double cpu = 5;
};

ChartBox entry_box(const ProgramMap& map, std::size_t index, const Lanes& lanes) {
  const TimelineEntry& entry = map.timeline.entries[index];
  const CommandRole& role = map.roles[index];
  double top = std::array{lanes.npu, lanes.dma, lanes.wait, lanes.cpu}.at(static_cast<int>(entry.lane)) + margin;
  double height = (entry.lane == Lane::npu ? 2 : 1) - 2 * margin;
  if (entry.lane == Lane::npu && role.cascade) {
    const std::vector<std::size_t>& layers = map.cascades[*role.cascade].layers;
    const auto place = static_cast<double>(std::ranges::find(layers, role.layer) - layers.begin());
    const double own = height / std::min(static_cast<double>(layers.size()), 3.0);
    top += (height - own) * place / static_cast<double>(layers.size() - 1);
    height = own;
  }
  const std::string cost = entry.job
                               ? fmt::format("{} cycles, limited by {}", entry.end - entry.start, name_of(entry.limit))
                               : "Its time is not estimated";
  return {static_cast<double>(entry.start),
          static_cast<double>(entry.end),
          top,
          top + height,
          entry.job ? hue_of(entry.limit) : Hue::purple,
          (role.stripes > 1 ? fmt::format("{}/{} ", role.stripe + 1, role.stripes) : "") + printable(entry.title),
          fmt::format("{}\n{}\n{}", map.command_text(index), map.role_text(index), cost),
          index};
}

// One box for each cascade, and for each other run of kernels with one name.
void add_layer_boxes(const ProgramMap& map, double lane, bool can_be_chosen, Chart& chart) {
  const CommandRole* previous = nullptr;
  for (std::size_t i = 0; i < map.roles.size(); ++i) {
    const TimelineEntry& entry = map.timeline.entries[i];
    const CommandRole& role = map.roles[i];
    if (entry.lane != Lane::npu) {
      continue;
    }
    if (previous == nullptr || previous->cascade != role.cascade || (!role.cascade && previous->name != role.name)) {
      const std::string label = role.cascade ? fmt::format("Cascade of {} layers, from {}",
                                                           map.cascades[*role.cascade].layers.size(), role.name)
                                             : role.name;
      chart.boxes.push_back({static_cast<double>(entry.start), 0, lane + margin, lane + 1 - margin,
                             role.cascade ? Hue::yellow : Hue::grey, label, label,
                             can_be_chosen ? std::optional(i) : std::nullopt});
    }
    chart.boxes.back().right = static_cast<double>(entry.end);
    previous = &role;
  }
}

}  // namespace

Chart timeline_chart(const ProgramMap& map, const ProgramMap* baseline) {
  Chart chart{.x_title = "Estimated time (cycles)", .lanes = {"Layers", "NPU", "", "DMA", "Waits", "CPU"}};
  Lanes own;
  if (baseline != nullptr) {
    chart.lanes.insert(chart.lanes.begin(), {"Baseline NPU", "", "Baseline DMA, CPU"});
    own = {3, 4, 6, 7, 8};
  }
  std::set<ethosu::Limit> limits;
  bool uses_cpu = false;
  for (const ProgramMap* shown : {&map, baseline}) {
    for (std::size_t i = 0; shown != nullptr && i < shown->roles.size(); ++i) {
      const TimelineEntry& entry = shown->timeline.entries[i];
      uses_cpu = uses_cpu || !entry.job;
      if (entry.job) {
        limits.insert(entry.limit);
      }
    }
  }
  for (std::size_t i = 0; i < map.roles.size(); ++i) {
    chart.boxes.push_back(entry_box(map, i, own));
  }
  add_layer_boxes(map, own.layers, true, chart);
  for (std::size_t i = 0; baseline != nullptr && i < baseline->roles.size(); ++i) {
    if (baseline->timeline.entries[i].lane != Lane::wait) {
      ChartBox& box = chart.boxes.emplace_back(entry_box(*baseline, i, {.npu = 0, .dma = 2, .cpu = 2}));
      box.item.reset();
      box.details.insert(0, "In the baseline: ");
    }
  }
  for (const ethosu::Limit limit : limits) {
    chart.legend.emplace_back(hue_of(limit), name_of(limit));
  }
  if (uses_cpu) {
    chart.legend.emplace_back(Hue::purple, "CPU (not estimated)");
  }
  if (!map.cascades.empty()) {
    chart.legend.emplace_back(Hue::yellow, "cascade");
  }
  chart.width = static_cast<double>(
      std::max({map.timeline.cycles, baseline != nullptr ? baseline->timeline.cycles : 0, std::int64_t{1}}));
  chart.height = static_cast<double>(chart.lanes.size());
  return chart;
}

Chart memory_chart(const MemoryRegion& region) {
  Chart chart{.x_title = "Command, in running order",
              .y_title = fmt::format("Address in the {} (KiB)", region.name()),
              .width = static_cast<double>(region.alive.size()),
              .height = static_cast<double>(std::max<std::int64_t>(region.size, 16)) / kib,
              .peak = static_cast<double>(region.peak) + 0.5};
  std::set<MemoryBlock::Kind> kinds;
  for (const MemoryBlock& block : region.blocks) {
    kinds.insert(block.kind);
    chart.boxes.push_back(
        {static_cast<double>(block.first), static_cast<double>(block.last + 1), static_cast<double>(block.begin) / kib,
         static_cast<double>(block.end) / kib, hue_of(block.kind), size_text(block.size()) + " " + block.name,
         fmt::format("{}\n{}, {} bytes from {:#x}{}\nCommands {} to {}", block.name, name_of(block.kind), block.size(),
                     block.begin, block.padding > 0 ? fmt::format(", of which {} are padding", block.padding) : "",
                     block.first, block.last),
         chart.boxes.size(), static_cast<double>(block.padding) / static_cast<double>(block.size())});
  }
  for (const MemoryBlock::Kind kind : kinds) {
    chart.legend.emplace_back(hue_of(kind), name_of(kind));
  }
  return chart;
}

std::vector<double> axis_ticks(double low, double high, double count, double least_step) {
  const double rough = std::max((high - low) / std::max(count, 1.0), least_step);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * power;
  for (const double factor : {5.0, 2.0, 1.0}) {
    step = rough <= factor * power ? factor * power : step;
  }
  std::vector<double> ticks;
  // Counted from the first, since far from 0 a step may be too small to add.
  for (int i = 0; i <= (high - low) / step; ++i) {
    if (const double tick = (std::ceil(low / step) + i) * step; tick <= high) {
      ticks.push_back(tick);
    }
  }
  return ticks;
}

std::string tick_text(double value) {
  std::string text = fmt::format("{:.12g}", value);
  for (std::size_t end = std::min(text.find('.'), text.size()); end > 3; end -= 3) {
    text.insert(end - 3, ",");
  }
  return text;
}

}  // namespace npuscope
