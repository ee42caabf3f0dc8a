#include "ethosu/work.h"

#include <algorithm>
#include <array>

#include "ethosu/block_dependency.h"
#include "ethosu/blocks.h"
#include "ethosu/weights.h"

namespace npuscope::ethosu {
namespace {

using kernels::Extent;

// Along one axis there are whole blocks, and perhaps a smaller last one.
struct Cut {
  std::int64_t size;
  std::int64_t count;
};

std::array<Cut, 2> cut(std::int64_t length, std::int64_t block) {
  return {{{block, length / block}, {length % block, length % block == 0 ? 0 : 1}}};
}

// The MAC array works in steps. One step applies a buffer of weights to every microblock of a block's area, at four
// cycles each, while the next buffer is decoded at eight weights a cycle.
double steps_per_group(const Kernel& kernel) {
  const int size = size_of(kernel.arithmetic.input_type);
  const bool depthwise = kernel.arithmetic.function == Function::depthwise;
  const int taps_per_step = depthwise ? 4 : std::max(kernel.blocks.part_kernel ? 4 / size : 1, 1);
  const int channels_per_step = kernel.blocks.part_kernel ? 8 : std::max(32 / size, 16);
  double steps = 0;
  for (const auto& [taps, repeats] : sub_kernel_sizes(kernel.arithmetic.window)) {
    steps += divide_up(taps, taps_per_step) * repeats;
  }
  return depthwise ? steps : steps * divide_up(kernel.input_depth, channels_per_step);
}

double mac_cycles(const Accelerator& accelerator, const Kernel& kernel) {
  const Function function = kernel.arithmetic.function;
  if (is_elementwise(function)) {
    return 0;
  }
  Extent unit = accelerator.microblock;
  if (function == Function::conv && kernel.extent.height == 1 && kernel.extent.width % 2 == 0 &&
      kernel.arithmetic.window.y.taps == 1) {
    unit = {1, unit.height * unit.width, unit.depth};  // One row of even width is spread over both rows of the array.
  }
  const int size = size_of(kernel.arithmetic.input_type);
  const bool pools = function == Function::max_pool || function == Function::average_pool;
  const double steps = steps_per_group(kernel);
  double per_group = 0;
  for (const Cut& rows : cut(kernel.extent.height, kernel.blocks.block.height)) {
    for (const Cut& columns : cut(kernel.extent.width, kernel.blocks.block.width)) {
      const double area = divide_up(rows.size, unit.height) * divide_up(columns.size, unit.width);
      const double step = std::max(4.0 * unit.depth, 4 * area * (function == Function::depthwise ? size : 1));
      const double pooling = area * size * std::max<std::int64_t>(kernel.arithmetic.window.taps(), 4);
      per_group += (pools ? pooling : steps * step) * rows.count * columns.count;
    }
  }
  double groups = 0;
  for (const Cut& channels : cut(kernel.extent.depth, kernel.blocks.block.depth)) {
    groups += divide_up(channels.size, unit.depth * accelerator.cores) * channels.count;
  }
  return per_group * groups;
}

// Arm's rates for the output unit, which is wider on larger parts.
double cycles_per_output(const Accelerator& accelerator, const Kernel& kernel) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const Function function = arithmetic.function;
  const double lanes = accelerator.macs / (32.0 * accelerator.cores);
  double cycles = 2 / lanes;
  if (is_elementwise(function) && size_of(arithmetic.input_type) == 4) {
    cycles = 1 / lanes + (has_second_input(function) ? std::max(2 / lanes, 1.0) : std::max(1 / lanes, 0.5));
  } else if (function == Function::mul && size_of(arithmetic.output_type) == 4) {
    cycles = std::max(3 / lanes, 0.5);
  } else if (function == Function::mul || (!is_elementwise(function) && kernel.blocks.wide_accumulators)) {
    cycles = 3 / lanes;
  } else if (scales_operands(function)) {
    cycles = 6 / lanes;
  } else if (function == Function::max_pool) {
    cycles = 1 / lanes;
  }
  return std::max(cycles, arithmetic.activation == Activation::none ? 0.0 : 1.0) / accelerator.cores;
}

// An elementwise kernel works through the padding of the bricks that it writes, too.
double output_cycles(const Accelerator& accelerator, const Kernel& kernel) {
  Extent extent = kernel.extent;
  if (is_elementwise(kernel.arithmetic.function) && kernel.output.layout == Layout::nhcwb16) {
    extent.depth = round_up(extent.depth, brick_depth);
  }
  return cycles_per_output(accelerator, kernel) * extent.size();
}

// How a feature map is taken block by block.
struct Sweep {
  Extent moved;               // summed over the blocks, so overlapping windows count twice
  std::int64_t row_cuts = 1;  // the number of blocks along a row
  std::int64_t channels = 1;  // the most that move together
  double passes = 1;
};

Traffic traffic(const FeatureMap& map, DataType type, const Sweep& sweep) {
  const Extent& moved = sweep.moved;
  const int size = size_of(type);
  const double rows = sweep.passes * moved.height;
  const double pixels = rows * moved.width;
  if (map.layout == Layout::nhcwb16) {
    const double bricks = divide_up(moved.depth, brick_depth);
    return {pixels * bricks * brick_depth * size, rows * sweep.row_cuts * bricks};
  }
  const double bytes = pixels * moved.depth * size;
  if (map.stride_x != moved.depth * size || moved.depth > sweep.channels) {
    return {bytes, pixels * divide_up(moved.depth, sweep.channels)};
  }
  // SHRAM pads a pixel's channels. Only pixels that need no padding move as whole rows; others, a slot at a time.
  const std::int64_t slot = std::min(sweep.channels, round_up(moved.depth, 8));
  return {bytes, std::max(rows * sweep.row_cuts, slot == moved.depth ? 0 : pixels * moved.depth / slot)};
}

// Each block loads the input under it once for every piece of the window, and for CONV once for every block of depth.
Traffic window_traffic(const Kernel& kernel, const Extent& blocks, std::int64_t channels) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const auto along = [&](const kernels::Slide& slide, std::int64_t outputs, std::int64_t count) {
    const std::int64_t pieces = divide_up(slide.span(), 8);
    const std::int64_t positions = (outputs - count) * slide.stride * pieces + count * slide.span();
    return divide_up(positions - slide.pad_before - slide.pad_after, arithmetic.upscale == Upscale::none ? 1 : 2);
  };
  const bool mixes = mixes_channels(arithmetic.function);
  const Extent moved{along(arithmetic.window.y, kernel.extent.height, blocks.height),
                     along(arithmetic.window.x, kernel.extent.width, blocks.width),
                     mixes ? kernel.input_depth : kernel.extent.depth};
  return traffic(kernel.input, arithmetic.input_type, {moved, blocks.width, channels, mixes ? blocks.depth : 1.0});
}

// A broadcast axis is read once for each block along it.
Traffic second_input_traffic(const Kernel& kernel, const Extent& blocks) {
  if (!kernel.input2 || kernel.input2->scalar) {
    return {};
  }
  const SecondInput& second = *kernel.input2;
  const Extent moved{(second.broadcast_y ? blocks : kernel.extent).height,
                     (second.broadcast_x ? blocks : kernel.extent).width, second.broadcast_c ? 1 : kernel.extent.depth};
  return traffic(second.map, second.type,
                 {moved, blocks.width, kernel.blocks.block.depth, second.broadcast_c ? blocks.depth : 1.0});
}

}  // namespace

Work work_of(const Accelerator& accelerator, const Kernel& kernel) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const Extent& extent = kernel.extent;
  const Extent& block = kernel.blocks.block;
  const Extent blocks = block_counts(kernel);
  const std::int64_t read_together = input_block(accelerator, kernel, kernel.blocks).depth;
  // The output unit hands over one brick's channels for each core, and at most 64 bytes.
  const std::int64_t most_written = std::min(brick_depth * accelerator.cores, 64 / size_of(arithmetic.output_type));
  const std::int64_t written_together = std::min(block.depth, most_written);
  const double slices = mixes_channels(arithmetic.function) ? divide_up(kernel.input_depth, read_together) : 1;
  return {.mac_cycles = mac_cycles(accelerator, kernel),
          .output_cycles = output_cycles(accelerator, kernel),
          .blocks = static_cast<double>(blocks.size()),
          .loads = slices * blocks.size(),
          .weight_passes = arithmetic.reads_scale_records() ? 1.0 * blocks.height * blocks.width : 0,
          .input = is_elementwise(arithmetic.function)
                       ? traffic(kernel.input, arithmetic.input_type, {extent, blocks.width, read_together})
                       : window_traffic(kernel, blocks, read_together),
          .input2 = second_input_traffic(kernel, blocks),
          .output = traffic(kernel.output, arithmetic.output_type, {extent, blocks.width, written_together})};
}

}  // namespace npuscope::ethosu
