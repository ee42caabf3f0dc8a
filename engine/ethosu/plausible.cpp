#include "ethosu/plausible.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/limits.h"
#include "ethosu/feature_map.h"

namespace npuscope::ethosu {
namespace {

// Up to these, a walk is quick and tells more exactly what is wrong.
constexpr double few_repeated_bytes = 1 << 16;
constexpr double few_read_bytes = 1 << 20;

// In floating point, since damaged sizes overflow.
double pixels_of(const MapUse& use) { return 1.0 * use.extent.height * use.extent.width; }
double bytes_in(const MapUse& use) { return pixels_of(use) * use.extent.depth * size_of(use.type); }

struct Steps {
  std::int64_t row = 0;
  std::int64_t column = 0;
  std::int64_t pixel = 0;
};

Steps steps_of(const MapUse& use) {
  const std::int64_t size = size_of(use.type);
  if (use.map.layout == Layout::nhwc) {
    return {std::abs(use.map.stride_y), std::abs(use.map.stride_x), use.extent.depth * size};
  }
  return {std::abs(use.map.stride_y), brick_depth * size,
          divide_up(use.extent.depth, brick_depth) * std::abs(use.map.stride_c)};
}

double span_of(const MapUse& use) {
  const Steps steps = steps_of(use);
  return 1.0 * use.extent.height * steps.row + 1.0 * use.extent.width * steps.column + steps.pixel;
}

// A damaged size leaves the strides as they were.
void require_room(const MapUse& use, std::string_view name, double room) {
  const kernels::Extent& extent = use.extent;
  require(bytes_in(use) <= std::max(few_repeated_bytes, room),
          "the {} is {}×{}×{}, far more than its strides leave room for", name, extent.height, extent.width,
          extent.depth);
  require<Unsupported>(pixels_of(use) * extent.depth <= limits::tensor_elements,
                       "the {} is {}×{}×{}, and the limit is {} elements", name, extent.height, extent.width,
                       extent.depth, limits::tensor_elements);
}

}  // namespace

void require_plausible(const Kernel& kernel) {
  const MapUse output = output_of(kernel);
  require_room(output, "output", 2 * span_of(output));
  for (const MapUse& input : inputs_of(kernel)) {
    // A stride of 0 repeats elements on purpose, for each pixel of the output and its window's stride.
    const Steps steps = steps_of(input);
    const bool repeats = steps.row == 0 || steps.column == 0 || steps.pixel == 0;
    const double repeated = repeats ? 9 * pixels_of(output) * bytes_in(input) / pixels_of(input) : 0;
    require_room(input, "input", 16 * span_of(input) + repeated);
  }
}

std::int64_t require_plausible(const Stream& stream, std::int64_t bytes_with_values) {
  for (std::size_t job = 0; job < stream.jobs.size(); ++job) {
    const auto require_values = [&](double bytes) {
      if (bytes > std::max(few_read_bytes, 2.0 * bytes_with_values)) {
        fail("{}: it reads {:.0f} bytes, and at most {} hold a value by then", command_place(stream.offsets[job]),
             bytes, bytes_with_values);
      }
    };
    if (const auto* dma = std::get_if<Dma>(&stream.jobs[job])) {
      require_values(static_cast<double>(dma->length));
      bytes_with_values += dma->length;
    } else if (const auto* kernel = std::get_if<Kernel>(&stream.jobs[job])) {
      for (const MapUse& input : inputs_of(*kernel)) {
        require_values(std::min(bytes_in(input), span_of(input)));
      }
      bytes_with_values += static_cast<std::int64_t>(bytes_in(output_of(*kernel)));
    }
    bytes_with_values = std::min(bytes_with_values, region_count * limits::arena_bytes);
  }
  return bytes_with_values;
}

}  // namespace npuscope::ethosu
