#include "analysis/memory_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/last_writers.h"
#include "analysis/program_map.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "ethosu/feature_map.h"
#include "ethosu/hazards.h"
#include "ethosu/payload.h"
#include "operators/tfl/opaque.h"
#include "simulate/separate_io.h"

namespace npuscope {
namespace {

using ethosu::ByteRange;
using ethosu::MapUse;
using Kind = MemoryBlock::Kind;
// For a block, the earlier ones whose bytes it writes over.
using Overwrites = std::map<std::size_t, std::set<std::size_t>>;

std::vector<ByteRange> ranges_of(const MapUse& use) {
  return use.extent.size() <= most_followed_elements ? element_ranges(use) : std::vector<ByteRange>();
}

std::int64_t union_bytes(const MemoryRegion& region, const std::vector<std::size_t>& blocks, std::int64_t unit) {
  std::vector<ethosu::Access> spans;
  spans.reserve(blocks.size());
  for (const std::size_t block : blocks) {
    spans.push_back({0, region.blocks[block].begin, round_up(region.blocks[block].end, unit)});
  }
  std::int64_t bytes = 0;
  for (const ethosu::Access& span : ethosu::joined(std::move(spans))) {
    bytes += span.end - span.begin;
  }
  return bytes;
}

void absorb(MemoryBlock& block, const MemoryBlock& part) {
  block.begin = std::min(block.begin, part.begin);
  block.end = std::max(block.end, part.end);
  block.last = std::max(block.last, part.last);
  const bool side_by_side = block.values + block.padding + part.values + part.padding <= block.size();
  block.values = side_by_side ? block.values + part.values : std::max(block.values, part.values);
  block.padding = side_by_side ? block.padding + part.padding : std::max(block.padding, part.padding);
  block.kind = std::min(block.kind, part.kind);
}

// The parts of a concatenation lie between each other, and are one buffer. A result that only takes its operand's
// place is not, nor one that creeps over its input from below.
void join_interleaved(MemoryRegion& region, const Overwrites& overwrites) {
  std::vector<MemoryBlock> blocks;
  std::vector<std::size_t> joined_to;
  std::vector<std::size_t> parts;
  std::vector<std::size_t> open;
  for (const MemoryBlock& part : region.blocks) {
    std::erase_if(open, [&](std::size_t block) { return blocks[block].last <= part.first; });
    const auto creeps_over = [&](std::size_t block) {
      const auto victims = overwrites.find(joined_to.size());
      return victims != overwrites.end() && part.kind != Kind::rolling && blocks[block].kind != Kind::rolling &&
             std::ranges::any_of(victims->second, [&](std::size_t victim) { return joined_to[victim] == block; });
    };
    const auto whole = std::ranges::find_if(open, [&](std::size_t block) {
      return blocks[block].begin < part.end && part.begin < blocks[block].end && blocks[block].first < part.last &&
             !creeps_over(block);
    });
    if (whole == open.end()) {
      open.push_back(blocks.size());
      joined_to.push_back(blocks.size());
      blocks.push_back(part);
      parts.push_back(0);
    } else {
      absorb(blocks[*whole], part);
      joined_to.push_back(*whole);
      parts[*whole] += part.name == blocks[*whole].name ? 0 : 1;
    }
  }
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    blocks[block].name += parts[block] > 0 && !blocks[block].tensor ? fmt::format(", and {} more", parts[block]) : "";
  }
  for (MemoryWrite& write : region.writes) {
    write.block = joined_to[write.block];
  }
  region.blocks = std::move(blocks);
}

void measure(MemoryRegion& region, std::size_t entries) {
  std::vector<std::size_t> open;
  std::size_t next = 0;
  for (std::size_t entry = 0; entry < std::max<std::size_t>(entries, 1); ++entry) {
    std::erase_if(open, [&](std::size_t block) { return region.blocks[block].last < entry; });
    for (; next < region.blocks.size() && region.blocks[next].first <= entry; ++next) {
      open.push_back(next);
    }
    region.alive.push_back(union_bytes(region, open, MemoryRegion::alignment));
  }
  for (MemoryBlock& block : region.blocks) {
    block.last = std::min(block.last, region.alive.size() - 1);
  }
  region.peak = std::ranges::max_element(region.alive) - region.alive.begin();
}

// Follows every read and write, in the order of the file.
class Tracer {
 public:
  Tracer(const Module& module, const ProgramMap& map)
      : module_(module), map_(map), separate_(separate_io_where_known(module)) {
    memory(ethosu::arena_region);
    has_plan_ = std::ranges::none_of(map.flow.streams,
                                     [](const EmbeddedStream& stream) { return stream.stream.separate_io_regions; });
    find_sizes();
  }

  std::vector<MemoryRegion> trace(const Progress& progress) {
    const std::size_t entries = map_.roles.size();
    for (const TensorRef& tensor : module_.main().tensors()) {
      if (tensor->is_variable) {
        add_tensor(tensor, {.kind = Kind::state, .last = entries});
      }
    }
    for (const TensorRef& input : module_.main().inputs) {
      add_tensor(input, {.kind = Kind::input});
    }
    for (now_ = 0; now_ < entries; ++now_) {
      progress.report("Following addresses", now_, entries);
      add_entry(map_.timeline.entries[now_]);
    }
    // The outputs are read after the last command, which measure() then takes as their end.
    for (const TensorRef& output : module_.main().outputs) {
      for (MemoryBlock* block : read_tensor(*output)) {
        block->kind = std::min(block->kind, Kind::output);
      }
    }
    std::vector<MemoryRegion> regions;
    for (auto& [number, memory] : memories_) {
      if (number == ethosu::arena_region || !memory.region.blocks.empty()) {
        join_interleaved(memory.region, memory.overwrites);
        measure(memory.region, entries);
        regions.push_back(std::move(memory.region));
      }
    }
    return regions;
  }

 private:
  struct Memory {
    MemoryRegion region;
    LastWriters writers{limits::arena_bytes};  // a block's position, plus one
    std::map<std::size_t, std::size_t> layer_blocks;
    Overwrites overwrites;
  };

  Memory& memory(int region) {
    Memory& found = memories_[region];
    found.region.number = region;
    return found;
  }

  void grow(int region, std::int64_t size) { memory(region).region.size = std::max(memory(region).region.size, size); }

  void find_sizes() {
    std::set<int> fast_tensors;
    for (const EmbeddedStream& stream : map_.flow.streams) {
      const TensorRef& scratch = stream.operation->input(tfl::ethosu_scratch_input);
      grow(ethosu::arena_region, scratch->type.bytes());
      if (stream.has_fast_scratch()) {
        const TensorRef& fast = stream.operation->input(tfl::ethosu_fast_scratch_input);
        grow(ethosu::fast_region, fast->type.bytes());
        fast_tensors.insert(fast->id);
      }
    }
    for (const Graph& graph : module_.graphs) {
      for (const TensorRef& tensor : graph.tensors()) {
        if (const std::optional<ByteRange> range = range_of(*tensor); range && !fast_tensors.contains(tensor->id)) {
          grow(ethosu::arena_region, range->address + range->length);
        }
      }
    }
    for (const auto& [operation, io] : separate_) {
      grow(ethosu::input_region, io.inputs.bytes);
      grow(ethosu::output_region, io.outputs.bytes);
    }
  }

  [[nodiscard]] std::optional<ByteRange> range_of(const Tensor& tensor) const {
    const auto offset = module_.arena_offsets.find(tensor.id);
    if (!has_plan_ || offset == module_.arena_offsets.end() || tensor.constant || tensor.size() == 0) {
      return std::nullopt;
    }
    return ByteRange{offset->second, tensor.type.bytes()};
  }

  // Regions 1 and 2 are often one memory.
  [[nodiscard]] int resolved(int region) const {
    const bool is_one = !map_.flow.streams[map_.timeline.entries[now_].stream].has_fast_scratch();
    return region == ethosu::fast_region && is_one ? ethosu::arena_region : region;
  }

  std::vector<MemoryBlock*> read(int region, std::span<const ByteRange> ranges) {
    std::vector<MemoryBlock*> blocks;
    for (const std::uint32_t writer : memory(region).writers.read(ranges)) {
      blocks.push_back(&memory(region).region.blocks[writer - 1]);
      blocks.back()->last = std::max(blocks.back()->last, now_);
    }
    return blocks;
  }

  std::vector<MemoryBlock*> read_tensor(const Tensor& tensor) {
    const std::optional<ByteRange> range = range_of(tensor);
    return range ? read(ethosu::arena_region, std::array{*range}) : std::vector<MemoryBlock*>();
  }

  void add_block(int region, const ByteRange& range, MemoryBlock block) {
    Memory& target = memory(region);
    block.begin = range.address;
    block.end = range.address + range.length;
    block.values = range.length;
    block.first = now_;
    block.last = std::max(block.last, now_);
    target.region.writes.push_back(
        {block.tensor ? std::nullopt : std::optional(now_), block.begin, block.end, target.region.blocks.size()});
    target.region.blocks.push_back(std::move(block));
    target.writers.write(std::array{range}, static_cast<std::uint32_t>(target.region.blocks.size()));
  }

  void add_tensor(const TensorRef& tensor, MemoryBlock block) {
    if (const std::optional<ByteRange> range = range_of(*tensor)) {
      block.name = tensor->label();
      block.tensor = tensor;
      add_block(ethosu::arena_region, *range, std::move(block));
    }
  }

  void add_entry(const TimelineEntry& entry) {
    if (!entry.job) {
      add_cpu_operator(*map_.flow.graph.operations[map_.roles[now_].layer]);
      return;
    }
    const EmbeddedStream& stream = map_.flow.streams[entry.stream];
    const auto io = separate_.find(stream.operation->id);
    if (entry.index == 0 && io != separate_.end()) {
      for (const TensorRef& input : io->second.inputs.tensors) {
        add_block(ethosu::input_region, {io->second.inputs.offsets.at(input->id), input->type.bytes()},
                  {.kind = Kind::input, .name = input->label(), .tensor = input});
      }
    }
    if (const auto* kernel = std::get_if<ethosu::Kernel>(&*entry.job)) {
      add_kernel(*stream.stream.accelerator, *kernel);
    } else if (const auto* dma = std::get_if<ethosu::Dma>(&*entry.job)) {
      add_transfer(*dma);
    }
    if (entry.index + 1 == stream.stream.jobs.size() && io != separate_.end()) {
      for (MemoryBlock* block : read(ethosu::output_region, std::array{ByteRange{0, io->second.outputs.bytes}})) {
        block->kind = Kind::output;
      }
    }
  }

  void add_cpu_operator(const Operation& operation) {
    for (const TensorRef& input : operation.inputs) {
      if (input) {
        read_tensor(*input);
      }
    }
    for (const TensorRef& output : operation.outputs) {
      if (const std::optional<ByteRange> range = range_of(*output)) {
        add_block(ethosu::arena_region, *range, {.kind = Kind::from_cpu, .name = map_.roles[now_].name});
      }
    }
  }

  void add_transfer(const ethosu::Dma& dma) {
    read(resolved(dma.source_region), std::array{ByteRange{dma.source, dma.length}});
    if (dma.target_region && dma.length > 0) {
      add_block(resolved(*dma.target_region), {dma.target, dma.length},
                {.kind = dma.source_region == ethosu::constants_region ? Kind::weights : Kind::feature_map,
                 .name = map_.roles[now_].name});
    }
  }

  void add_kernel(const ethosu::Accelerator& accelerator, const ethosu::Kernel& kernel) {
    for (const MapUse& input : inputs_of(kernel)) {
      read(resolved(input.map.region), ranges_of(input));
    }
    if (has_weights(kernel.arithmetic.function)) {
      read(resolved(kernel.weights.region), kernel.weights.cores);
    }
    if (kernel.arithmetic.reads_scale_records()) {
      read(resolved(kernel.scales.region), kernel.scales.cores);
    }
    std::vector<ethosu::Access> rows = footprint(accelerator, kernel).writes;
    std::erase_if(rows, [](const ethosu::Access& row) { return row.region == ethosu::shram_region; });
    if (rows.empty()) {
      return;
    }

    const CommandRole& role = map_.roles[now_];
    Memory& target = memory(resolved(kernel.output.region));
    const auto [place, is_new] = target.layer_blocks.try_emplace(role.layer, target.region.blocks.size());
    const OperationRef& operation = map_.timeline.entries[now_].operation;
    const bool is_ours = operation && operation->op.as<RecoveredOperator>() == nullptr;
    if (is_new) {
      // The note tells apart the steps of one of our lowerings.
      const bool has_note = is_ours && !operation->note.empty();
      target.region.blocks.push_back(
          {.name = has_note ? fmt::format("{} ({})", role.name, printable(operation->note)) : role.name,
           .begin = rows.front().begin,
           .first = now_});
    }
    MemoryBlock& block = target.region.blocks[place->second];
    block.begin = std::min(block.begin, rows.front().begin);
    block.end = std::max(block.end, rows.back().end);
    block.last = now_;
    count_contents(kernel, is_ours ? pixels_of(*operation->output(), kernel) : map_.flow.layers[role.layer].extent,
                   block);
    target.region.writes.push_back({now_, rows.front().begin, rows.back().end, place->second});
    const std::vector<ByteRange> ranges = ranges_of(output_of(kernel));
    for (const std::uint32_t writer : target.writers.read(ranges)) {
      if (writer - 1 < place->second) {
        target.overwrites[place->second].insert(writer - 1);
      }
    }
    target.writers.write(ranges, static_cast<std::uint32_t>(place->second + 1));
  }

  // As one column, in the elements that the kernel writes: a copy may move other ones than the tensor has.
  static kernels::Extent pixels_of(const Tensor& tensor, const ethosu::Kernel& kernel) {
    const std::int64_t elements = tensor.type.bytes() / size_of(kernel.arithmetic.output_type);
    const std::int64_t depth = kernel.output.layout == ethosu::Layout::nhcwb16 ? tensor.shape().back() : 1;
    return {elements / depth, 1, depth};
  }

  // A rolling buffer holds fewer rows than its layer has.
  static void count_contents(const ethosu::Kernel& kernel, const kernels::Extent& layer, MemoryBlock& block) {
    const bool has_bricks = kernel.output.layout == ethosu::Layout::nhcwb16;
    const std::int64_t stored = has_bricks ? round_up(layer.depth, ethosu::brick_depth) : layer.depth;
    const std::int64_t channel_bytes = layer.width * size_of(kernel.arithmetic.output_type);
    const std::int64_t rows = std::min(layer.height, block.size() / std::max<std::int64_t>(channel_bytes * stored, 1));
    block.kind = rows < layer.height ? Kind::rolling : Kind::feature_map;
    block.values = rows * channel_bytes * layer.depth;
    block.padding = rows * channel_bytes * (stored - layer.depth);
  }

  const Module& module_;
  const ProgramMap& map_;
  std::map<int, SeparateIo> separate_;
  bool has_plan_ = true;  // false if the file's offsets are not those of the arena
  std::map<int, Memory> memories_;
  std::size_t now_ = 0;
};

}  // namespace

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 7> names{"state",       "input",      "output", "rolling buffer",
                                                  "feature map", "CPU result", "weights"};
  return names.at(static_cast<int>(kind));
}

std::string_view MemoryRegion::name() const {
  switch (number) {
    case ethosu::constants_region: return "constants";
    case ethosu::arena_region: return "arena";
    case ethosu::fast_region: return "dedicated SRAM";
    case ethosu::input_region: return "input region";
    case ethosu::output_region: return "output region";
    default: return "unknown region";
  }
}

MemoryUse MemoryRegion::use_at(std::size_t entry) const {
  MemoryUse use;
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    if (blocks[block].is_alive(entry)) {
      use.blocks.push_back(block);
    }
  }
  std::ranges::stable_sort(use.blocks, std::greater(), [&](std::size_t block) { return blocks[block].size(); });
  // A result that takes its operand's place has the same padding.
  std::map<std::int64_t, std::int64_t> paddings;
  for (const std::size_t block : use.blocks) {
    use.padding += paddings.try_emplace(blocks[block].begin, blocks[block].padding).second ? blocks[block].padding : 0;
  }
  use.bytes = union_bytes(*this, use.blocks, MemoryRegion::alignment);
  use.alignment = use.bytes - union_bytes(*this, use.blocks, 1);
  return use;
}

std::vector<MemoryRegion> memory_regions(const Module& module, const ProgramMap& map, const Progress& progress) {
  return Tracer(module, map).trace(progress);
}

}  // namespace npuscope
