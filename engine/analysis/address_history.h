#pragma once

#include <optional>
#include <string>

#include "analysis/program_map.h"

namespace npuscope {

struct LastWrite {
  std::optional<MemoryWrite> write;
  std::string text;
};

// Who had last written a byte once `entry` was done.
LastWrite last_write(const ProgramMap& map, const MemoryRegion& region, std::int64_t address, std::size_t entry);

}  // namespace npuscope
