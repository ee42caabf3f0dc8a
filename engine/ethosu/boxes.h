#pragma once

#include <cstdint>
#include <vector>

#include "ethosu/feature_map.h"
#include "ethosu/hazards.h"

// The exact bytes of parts of feature maps, and of streams.
namespace npuscope::ethosu {

// From `begin` up to, but not including, `end`.
struct Interval {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct Box {
  Interval y;
  Interval x;
  Interval c;
};

inline Access bytes_of(int region, const ByteRange& range) {
  return {region, range.address, range.address + range.length};
}

// The bytes of the elements that lie in both the box and the map, in no particular order.
std::vector<Access> bytes_of(const MapUse& use, Box box);
std::vector<Access> bytes_of(const MapUse& use);

// From the lowest byte to the highest, found without visiting the elements. NHCWB16 counts in whole bricks.
Access hull_of(const MapUse& use);
// The same for each row of each tile.
std::vector<Access> row_hulls(const MapUse& use);

}  // namespace npuscope::ethosu
