#include "ethosu/feature_map.h"

#include <algorithm>

namespace npuscope::ethosu {

MapUse output_of(const Kernel& kernel) { return {kernel.output, kernel.arithmetic.output_type, kernel.extent}; }

std::vector<MapUse> inputs_of(const Kernel& kernel) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const kernels::Extent& extent = kernel.extent;
  std::vector<MapUse> inputs{
      {kernel.input, arithmetic.input_type, arithmetic.input_extent(extent, kernel.input_depth)}};
  if (has_second_input(arithmetic.function) && kernel.input2 && !kernel.input2->scalar) {
    const SecondInput& second = *kernel.input2;
    inputs.push_back({second.map,
                      second.type,
                      {second.broadcast_y ? 1 : extent.height, second.broadcast_x ? 1 : extent.width,
                       second.broadcast_c ? 1 : extent.depth}});
  }
  return inputs;
}

std::int64_t pixel_address(const MapUse& use, std::int64_t y, std::int64_t x) {
  const FeatureMap& map = use.map;
  const bool right = x >= map.width0;
  const std::int64_t height = right ? map.height1 : map.height0;
  const bool lower = y >= height;
  const std::int64_t step = map.layout == Layout::nhwc ? map.stride_x : brick_depth * size_of(use.type);
  return map.bases[(lower ? 2 : 0) + (right ? 1 : 0)] + (lower ? y - height : y) * map.stride_y +
         (right ? x - map.width0 : x) * step;
}

std::vector<ByteRange> element_ranges(const MapUse& use) {
  const std::int64_t depth = use.extent.depth;
  const std::int64_t together = use.map.layout == Layout::nhwc ? depth : brick_depth;
  const int size = size_of(use.type);
  std::vector<ByteRange> ranges;
  for (std::int64_t y = 0; y < use.extent.height; ++y) {
    for (std::int64_t x = 0; x < use.extent.width; ++x) {
      std::int64_t address = pixel_address(use, y, x);
      for (std::int64_t channel = 0; channel < depth; channel += together, address += use.map.stride_c) {
        const std::int64_t length = std::min(together, depth - channel) * size;
        if (!ranges.empty() && ranges.back().address + ranges.back().length == address) {
          ranges.back().length += length;
        } else {
          ranges.push_back({address, length});
        }
      }
    }
  }
  return ranges;
}

std::vector<ByteRange> spare_lanes(const MapUse& use) {
  const std::int64_t used = use.extent.depth % brick_depth;
  if (use.map.layout == Layout::nhwc || used == 0) {
    return {};
  }
  const int size = size_of(use.type);
  const std::int64_t offset = use.extent.depth / brick_depth * use.map.stride_c + used * size;
  std::vector<ByteRange> ranges;
  for (std::int64_t y = 0; y < use.extent.height; ++y) {
    for (std::int64_t x = 0; x < use.extent.width; ++x) {
      ranges.push_back({pixel_address(use, y, x) + offset, (brick_depth - used) * size});
    }
  }
  return ranges;
}

}  // namespace npuscope::ethosu
