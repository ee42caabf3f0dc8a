#include <algorithm>
#include <vector>

#include "base/error.h"
#include "ethosu/blocks.h"
#include "ethosu/weights.h"
#include "ethosu/work.h"

namespace npuscope::ethosu {
namespace {

// Rising. Of the sizes that cut `length` into equally many blocks, only the smallest is worth trying.
std::vector<std::int64_t> even_sizes(std::int64_t length, std::int64_t unit, std::int64_t largest) {
  std::vector<std::int64_t> sizes{unit};
  for (std::int64_t size = 2 * unit; size <= largest; size += unit) {
    if (divide_up(length, size) < divide_up(length, sizes.back())) {
      sizes.push_back(size);
    }
  }
  return sizes;
}

std::vector<std::int64_t> block_depths(const Accelerator& accelerator, std::int64_t depth) {
  std::vector<std::int64_t> depths = even_sizes(depth, brick_depth, largest_block.depth);
  if (depths.back() >= depth) {
    depths.back() = round_up(depth, accelerator.microblock.depth);
  }
  return depths;
}

// The multipliers are as busy with padding as with weights, so the order with the shorter stream is the faster.
bool prefers_part_kernel(const Accelerator& accelerator, const Kernel& kernel) {
  if (kernel.arithmetic.function != Function::conv) {
    return false;
  }
  WeightLayout layout = weight_layout(kernel);
  layout.block_depth = brick_depth;
  const auto length = [&](bool part_kernel) {
    layout.part_kernel = part_kernel;
    return streamed_weight_count(accelerator, layout, 0);
  };
  return kernel.input_depth <= 8 || length(true) <= length(false);
}

// The kernel with all its feature maps dense and in one layout, wherever they really lie.
Kernel laid_out(const Kernel& kernel, Layout layout) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const std::int64_t input_depth = mixes_channels(arithmetic.function) ? kernel.input_depth : kernel.extent.depth;
  Kernel result = kernel;
  result.input = {.layout = layout, .stride_x = input_depth * size_of(arithmetic.input_type)};
  result.output = {.layout = layout, .stride_x = kernel.extent.depth * size_of(arithmetic.output_type)};
  if (result.input2) {
    result.input2->map = result.input;
    if (size_of(result.input2->type) == 4) {
      result.input2->scalar.reset();  // Vela leaves a 32-bit scalar the banks of a whole input.
    }
  }
  return result;
}

// Cycles with feature maps in a typical SRAM. The parts that hide behind the slowest one still count for a little,
// since the real memories may be slower or shared.
double score(const Accelerator& accelerator, const Kernel& kernel, double weight_bytes_per_cycle) {
  constexpr double burst_bytes = 32;
  constexpr double latency = 32;
  const Work work = work_of(accelerator, kernel);
  // About a byte for each weight, and ten for each channel's scale record.
  const double depth = mixes_channels(kernel.arithmetic.function) ? kernel.input_depth : 1;
  const double weight_bytes = (depth * kernel.arithmetic.window.taps() + 10) * kernel.extent.depth;
  double maps = 0;
  for (const Traffic& traffic : {work.input, work.input2, work.output}) {
    maps += std::max(traffic.bytes, traffic.runs * burst_bytes) / accelerator.bus_bytes();
  }
  // A second input that is the same for every pixel is most likely a constant, which each block reads in a burst.
  constexpr double constant_burst_bytes = 128;
  const bool repeats_constant = work.input2.bytes > 0 && (kernel.input2->broadcast_y || kernel.extent.height == 1) &&
                                (kernel.input2->broadcast_x || kernel.extent.width == 1);
  const double constant_bytes = repeats_constant ? work.blocks * constant_burst_bytes : 0;
  const double weights = (work.weight_passes * weight_bytes + constant_bytes) / weight_bytes_per_cycle;
  const double buffered = work.weight_passes * weight_bytes / accelerator.bus_bytes();
  const double slowest = std::max({work.mac_cycles, work.output_cycles, maps + buffered, weights});
  const double all = work.mac_cycles + work.output_cycles + maps + weights;
  // Neighbouring kernels may or may not hide the pipeline's filling and draining.
  const double first_and_last_block = (all - slowest) / work.blocks / 2;
  return slowest + first_and_last_block + (all + latency * work.blocks) / 8;
}

}  // namespace

BlockConfig choose_blocks(const Accelerator& accelerator, const Kernel& kernel, double weight_bytes_per_cycle) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const bool pools = arithmetic.function == Function::max_pool || arithmetic.function == Function::average_pool;
  BlockConfig wanted{.part_kernel = prefers_part_kernel(accelerator, kernel),
                     .wide_accumulators = !pools && size_of(arithmetic.input_type) == 2};

  const kernels::Extent& unit = accelerator.microblock;
  const std::vector<std::int64_t> heights = even_sizes(kernel.extent.height, unit.height, largest_block.height);
  const std::vector<std::int64_t> widths = even_sizes(kernel.extent.width, unit.width, largest_block.width);
  Kernel bricks = laid_out(kernel, Layout::nhcwb16);
  Kernel plain = laid_out(kernel, Layout::nhwc);
  std::optional<BlockConfig> best;
  double best_score = 0;
  for (const std::int64_t block_depth : block_depths(accelerator, kernel.extent.depth)) {
    for (const std::int64_t height : heights) {
      for (const std::int64_t width : widths) {
        wanted.block = {height, width, block_depth};
        const std::optional<BlockConfig> fitted = fit_blocks(accelerator, bricks, wanted);
        if (!fitted) {
          break;
        }
        bricks.blocks = plain.blocks = *fitted;
        // Most feature maps are in bricks, but the choice must not be a bad one for the rest.
        const double trial_score =
            7 * score(accelerator, bricks, weight_bytes_per_cycle) + score(accelerator, plain, weight_bytes_per_cycle);
        if (!best || trial_score < best_score) {
          best = fitted;
          best_score = trial_score;
        }
      }
    }
  }
  require<Unsupported>(best.has_value(), "no block of this operation fits in the SHRAM of {}", accelerator.name);
  return *best;
}

}  // namespace npuscope::ethosu
