#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/layer_labels.h"
#include "analysis/memory_map.h"
#include "analysis/timeline.h"

// What a program does when and where, from its bytes. Only the names come from its source.
namespace npuscope {

// The part that one entry of the timeline plays.
struct CommandRole {
  std::size_t layer = 0;  // in the dataflow
  std::string name;       // of the user's operators, or else of the layer
  // For a kernel:
  std::int64_t stripe = 0;
  std::int64_t stripes = 0;
  std::int64_t row = 0;  // the first of its layer that it writes
  std::int64_t channel = 0;
  std::optional<std::size_t> cascade;
};

// Layers whose stripes take turns.
struct Cascade {
  std::size_t first = 0;  // entries of the timeline
  std::size_t last = 0;
  std::vector<std::size_t> layers;
};

struct ProgramMap {
  Timeline timeline;
  Dataflow flow;
  std::vector<CommandRole> roles;  // one for each entry
  std::vector<Cascade> cascades;
  std::vector<MemoryRegion> regions;  // the arena, and then whichever others are written

  // "#3 tfl.conv_2d 'stem', stripe 2 of 8 (from row 4), in a cascade of 3 layers"
  [[nodiscard]] std::string role_text(std::size_t entry) const;
  // "command 12 (CONV 3×3 → 4×8×16 i8, at 0x01a4)"
  [[nodiscard]] std::string command_text(std::size_t entry) const;
  // The command that a driver's `qread` lies in, counting the registers before it. Absent past the stream's end.
  [[nodiscard]] std::optional<std::size_t> entry_at(std::size_t stream, std::int64_t offset) const;
};

// The last stage has a program, and `timeline` is its. `labels` are for a compiled file, and may be empty.
ProgramMap map_program(std::span<const Stage> stages, Timeline timeline, const std::vector<LayerLabel>& labels = {},
                       const Progress& progress = {});

}  // namespace npuscope
