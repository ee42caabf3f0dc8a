#pragma once

#include <cstdint>
#include <vector>

#include "ethosu/job.h"

// Where the elements of a kernel's feature maps lie.
namespace npuscope::ethosu {

// A feature map together with what the kernel makes of it.
struct MapUse {
  FeatureMap map;
  DataType type = DataType::i8;
  kernels::Extent extent;
};

MapUse output_of(const Kernel& kernel);
// The second input is there unless it is absent or a scalar. It has size 1 on each broadcast axis.
std::vector<MapUse> inputs_of(const Kernel& kernel);

// The address of channel 0.
std::int64_t pixel_address(const MapUse& use, std::int64_t y, std::int64_t x);

// The bytes of the elements in row-major order, with neighbours joined.
std::vector<ByteRange> element_ranges(const MapUse& use);

// The lanes of NHCWB16 bricks beyond the depth. The hardware may write them too.
std::vector<ByteRange> spare_lanes(const MapUse& use);

}  // namespace npuscope::ethosu
