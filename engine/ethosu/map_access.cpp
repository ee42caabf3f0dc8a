#include "ethosu/map_access.h"

#include <algorithm>

#include "kernels/extent_shape.h"

namespace npuscope::ethosu {
namespace {

// Calls visit(runs in memory, where the first lies among the values, the step between them there) for each row of each
// tile, or for each brick of such a row.
template <class Visit>
void for_each_row(const MapUse& use, const Visit& visit) {
  const FeatureMap& map = use.map;
  const auto [height, width, depth] = use.extent;
  const std::int64_t size = size_of(use.type);
  const std::int64_t pixel = depth * size;
  const std::int64_t together = map.layout == Layout::nhwc ? pixel : brick_depth * size;
  const std::int64_t step = map.layout == Layout::nhwc ? map.stride_x : together;
  const std::int64_t left = std::clamp<std::int64_t>(map.width0, 0, width);
  if (width == 1 && left == 1 && height <= map.height0 && pixel <= together) {
    visit(Runs{map.bases[0], pixel, height, map.stride_y}, 0, pixel);
    return;
  }
  for (std::int64_t y = 0; y < height; ++y) {
    for (const auto& [begin, end] : {std::pair(std::int64_t{0}, left), std::pair(left, width)}) {
      std::int64_t address = pixel_address(use, y, begin);
      for (std::int64_t done = 0; begin < end && done < pixel; done += together, address += map.stride_c) {
        visit(Runs{address, std::min(together, pixel - done), end - begin, step}, (y * width + begin) * pixel + done,
              pixel);
      }
    }
  }
}

}  // namespace

Array read_map(const MapUse& use, const Memory& memory) {
  Array array = Array::zeros(use.type, shape_of(use.extent));
  for_each_row(use, [&](const Runs& runs, std::int64_t first, std::int64_t step) {
    memory.read(runs, &array.bytes[first], step);
  });
  return array;
}

void require_map(const MapUse& use, const Memory& memory) {
  for_each_row(use,
               [&](const Runs& runs, std::int64_t /*first*/, std::int64_t /*step*/) { memory.require_values(runs); });
}

void write_map(const MapUse& use, ByteView values, Memory& memory) {
  for_each_row(
      use, [&](const Runs& runs, std::int64_t first, std::int64_t step) { memory.write(runs, &values[first], step); });
}

void forget_map(const MapUse& use, Memory& memory) {
  for_each_row(use, [&](const Runs& runs, std::int64_t /*first*/, std::int64_t /*step*/) { memory.forget(runs); });
}

}  // namespace npuscope::ethosu
