#include "analysis/address_history.h"

#include <fmt/format.h>

#include "analysis/last_writers.h"
#include "ethosu/feature_map.h"

namespace npuscope {
namespace {

using ethosu::MapUse;
using Kind = MemoryBlock::Kind;

// Says which element a kernel puts at an address, if any.
std::optional<std::string> element_at(const ethosu::Kernel& kernel, const CommandRole& role, std::int64_t address) {
  const MapUse use = output_of(kernel);
  const std::int64_t size = size_of(use.type);
  const bool has_bricks = use.map.layout == ethosu::Layout::nhcwb16;
  const std::int64_t together = has_bricks ? ethosu::brick_depth : use.extent.depth;
  const std::int64_t stride = has_bricks && use.extent.depth > together ? use.map.stride_c : 0;
  for (std::int64_t y = 0; y < use.extent.height && use.extent.size() <= most_followed_elements; ++y) {
    for (std::int64_t x = 0; x < use.extent.width; ++x) {
      const std::int64_t offset = address - pixel_address(use, y, x);
      const std::int64_t brick = stride > 0 ? offset / stride : 0;
      const std::int64_t lane = (offset - brick * stride) / size;
      if (offset >= 0 && lane < together && brick * together < use.extent.depth) {
        const std::int64_t channel = brick * together + lane;
        return fmt::format("{} row {}, column {}{}", channel < use.extent.depth ? "at" : "as padding at", role.row + y,
                           x, channel < use.extent.depth ? fmt::format(", channel {}", role.channel + channel) : "");
      }
    }
  }
  return std::nullopt;
}

}  // namespace

LastWrite last_write(const ProgramMap& map, const MemoryRegion& region, std::int64_t address, std::size_t entry) {
  if (address < 0 || address >= round_up(region.size, MemoryRegion::alignment)) {
    return {.text = fmt::format("{:#x} is outside the {}, which has {} bytes.", address, region.name(), region.size)};
  }
  for (std::size_t i = region.writes.size(); i-- > 0;) {
    const MemoryWrite& write = region.writes[i];
    if (write.entry.value_or(0) > entry || address < write.begin || address >= write.end) {
      continue;
    }
    const MemoryBlock& block = region.blocks[write.block];
    const std::string_view stale = block.last < entry ? " It is no longer needed." : "";
    if (!write.entry) {
      return {write, fmt::format("{:#x} holds byte {} of the {} {}, which no command has overwritten.{}", address,
                                 address - write.begin, name_of(block.kind == Kind::state ? Kind::state : Kind::input),
                                 block.name, stale)};
    }
    const std::optional<ethosu::Job>& job = map.timeline.entries[*write.entry].job;
    const auto* kernel = job ? std::get_if<ethosu::Kernel>(&*job) : nullptr;
    const CommandRole& role = map.roles[*write.entry];
    if (const std::optional<std::string> place =
            kernel != nullptr ? element_at(*kernel, role, address) : fmt::format("as byte {}", address - write.begin)) {
      return {write, fmt::format("{:#x} was last written by {}, {} of {}.{}", address, map.command_text(*write.entry),
                                 *place, role.name, stale)};
    }
  }
  return {.text = fmt::format("Nothing has written {:#x} by the end of command {}.", address, entry)};
}

}  // namespace npuscope
