#include "analysis/program_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"

namespace npuscope {
namespace {

void assign_layers(ProgramMap& map) {
  std::size_t on_cpu = 0;
  for (const TimelineEntry& entry : map.timeline.entries) {
    while (!entry.job && map.flow.layers.at(on_cpu).stream) {
      ++on_cpu;
    }
    map.roles.push_back({entry.job ? map.flow.job_layers.at(entry.stream).at(entry.index) : on_cpu++});
  }
}

void name_roles(std::span<const Stage> stages, const std::vector<LayerLabel>& labels, ProgramMap& map) {
  const Sources imported(stages.front().step.module.main());
  const bool is_ours = stages.front().step.program == nullptr;
  for (std::size_t i = 0; i < map.roles.size(); ++i) {
    CommandRole& role = map.roles[i];
    const OperationRef& operation = map.timeline.entries[i].operation;
    Operations sources = is_ours && operation ? imported.of(*operation) : Operations();
    if (!labels.empty()) {
      sources = labels.at(role.layer).operations;
    }
    role.name = sources.empty() ? map.flow.label(role.layer) : layer_name(sources);
  }
}

// Addresses do not always tell that two stripes are of one layer. For our own compilation that is known, and an
// operation's commands all go to its first layer.
void join_layers(ProgramMap& map) {
  std::map<int, std::size_t> firsts;
  for (std::size_t i = 0; i < map.roles.size(); ++i) {
    if (const TimelineEntry& entry = map.timeline.entries[i]; entry.lane == TimelineEntry::Lane::npu) {
      map.roles[i].layer = firsts.try_emplace(entry.operation->id, map.roles[i].layer).first->second;
    }
  }
}

// Returns the entries from the first to the last kernel of each layer, in order.
std::vector<Cascade> number_stripes(ProgramMap& map) {
  std::map<std::pair<std::size_t, std::size_t>, std::int64_t> channels;
  for (const Layer& layer : map.flow.layers) {
    for (const Piece& piece : layer.pieces) {
      channels[{layer.stream.value_or(0), piece.job}] = piece.channel;
    }
  }
  std::map<std::size_t, std::vector<std::size_t>> kernels;
  for (std::size_t i = 0; i < map.roles.size(); ++i) {
    if (const TimelineEntry& entry = map.timeline.entries[i]; entry.lane == TimelineEntry::Lane::npu) {
      map.roles[i].channel = channels.at({entry.stream, entry.index});
      kernels[map.roles[i].layer].push_back(i);
    }
  }
  std::vector<Cascade> spans;
  for (const auto& [layer, entries] : kernels) {
    const std::int64_t stripes =
        std::ranges::count_if(entries, [&](std::size_t entry) { return map.roles[entry].channel == 0; });
    std::int64_t stripe = -1;
    std::int64_t row = 0;
    std::int64_t rows = 0;
    for (const std::size_t entry : entries) {
      CommandRole& role = map.roles[entry];
      if (role.channel == 0) {
        ++stripe;
        row += std::exchange(rows, std::get<ethosu::Kernel>(*map.timeline.entries[entry].job).extent.height);
      }
      role.stripe = stripe;
      role.stripes = stripes;
      role.row = row;
    }
    spans.push_back({entries.front(), entries.back(), {layer}});
  }
  std::ranges::sort(spans, {}, &Cascade::first);
  return spans;
}

void find_cascades(const std::vector<Cascade>& spans, ProgramMap& map) {
  for (const Cascade& span : spans) {
    if (map.cascades.empty() || map.cascades.back().last < span.first) {
      map.cascades.push_back(span);
    } else {
      map.cascades.back().last = std::max(map.cascades.back().last, span.last);
      map.cascades.back().layers.push_back(span.layers.front());
    }
  }
  std::erase_if(map.cascades, [](const Cascade& cascade) { return cascade.layers.size() == 1; });
  for (std::size_t index = 0; index < map.cascades.size(); ++index) {
    for (std::size_t entry = map.cascades[index].first; entry <= map.cascades[index].last; ++entry) {
      map.roles[entry].cascade = index;
    }
  }
}

}  // namespace

std::string ProgramMap::role_text(std::size_t entry) const {
  const CommandRole& role = roles[entry];
  std::string text = role.name;
  if (role.stripes > 1) {
    text += fmt::format(", stripe {} of {} (from row {})", role.stripe + 1, role.stripes, role.row);
  }
  if (role.channel > 0) {
    text += fmt::format(", from channel {}", role.channel);
  }
  if (role.cascade) {
    text += fmt::format(", in a cascade of {} layers", cascades[*role.cascade].layers.size());
  }
  return text;
}

std::string ProgramMap::command_text(std::size_t entry) const {
  const TimelineEntry& command = timeline.entries[entry];
  const std::string stream = flow.streams.size() > 1 ? fmt::format(" in stream {}", command.stream) : "";
  return fmt::format("command {} ({}, {})", entry, printable(command.title),
                     command.job ? fmt::format("at 0x{:04x}{}", command.offset, stream) : "on the CPU");
}

std::optional<std::size_t> ProgramMap::entry_at(std::size_t stream, std::int64_t offset) const {
  if (stream >= flow.streams.size() || offset < 0 || offset > flow.streams[stream].stream.commands.back().offset + 4) {
    return std::nullopt;
  }
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < timeline.entries.size(); ++i) {
    if (const TimelineEntry& entry = timeline.entries[i]; entry.job && entry.stream == stream) {
      found = i;
      if (entry.offset >= offset) {
        break;
      }
    }
  }
  return found;
}

ProgramMap map_program(std::span<const Stage> stages, Timeline timeline, const std::vector<LayerLabel>& labels,
                       const Progress& progress) {
  const Module& module = stages.back().step.program->module;
  ProgramMap map{std::move(timeline), recover_dataflow(module)};
  progress.stop_if_asked();
  assign_layers(map);
  if (stages.back().step.plan) {
    join_layers(map);
  }
  name_roles(stages, labels, map);
  find_cascades(number_stripes(map), map);
  map.regions = memory_regions(module, map, progress);
  return map;
}

}  // namespace npuscope
