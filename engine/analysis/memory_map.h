#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "graph/module.h"

// The buffers of a program, as its commands' addresses show them. Time is counted in entries of the timeline.
namespace npuscope {

struct ProgramMap;

struct MemoryBlock {
  // Where blocks turn out to be one, the earliest of these names it.
  enum class Kind : std::uint8_t { state, input, output, rolling, feature_map, from_cpu, weights };

  Kind kind = Kind::feature_map;
  std::string name;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::size_t first = 0;  // from its first write to its last use
  std::size_t last = 0;
  TensorRef tensor;          // for an input or a state, which no command makes
  std::int64_t values = 0;   // bytes that hold elements
  std::int64_t padding = 0;  // bytes in NHCWB16 bricks beyond the last channel

  [[nodiscard]] std::int64_t size() const { return end - begin; }
  [[nodiscard]] bool is_alive(std::size_t entry) const { return first <= entry && entry <= last; }
};

std::string_view name_of(MemoryBlock::Kind kind);

struct MemoryWrite {
  std::optional<std::size_t> entry;  // absent: it is there before the first command
  std::int64_t begin = 0;            // a kernel may leave gaps
  std::int64_t end = 0;
  std::size_t block = 0;
};

// What is in use during one command.
struct MemoryUse {
  std::vector<std::size_t> blocks;  // the largest first
  std::int64_t bytes = 0;           // with the two below; a byte that two blocks share counts once
  std::int64_t padding = 0;
  std::int64_t alignment = 0;  // up to the next multiple of 16 bytes
};

struct MemoryRegion {
  static constexpr std::int64_t alignment = 16;

  int number = 0;
  std::int64_t size = 0;  // what the file asks for
  std::vector<MemoryBlock> blocks;
  std::vector<MemoryWrite> writes;  // in order
  std::vector<std::int64_t> alive;  // bytes, for each entry
  std::size_t peak = 0;             // the first entry with the most

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] MemoryUse use_at(std::size_t entry) const;
};

// `map` is complete but for its regions. Tensors that the file leaves to the runtime have no address, and no block.
std::vector<MemoryRegion> memory_regions(const Module& module, const ProgramMap& map, const Progress& progress = {});

}  // namespace npuscope
