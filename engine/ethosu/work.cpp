#include "ethosu/work.h"

#include <algorithm>
#include <array>
#include <bit>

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
  if (function == Function::conv && kernel.extent.height == 1 && kernel.arithmetic.window.y.taps == 1) {
    unit = {1, unit.height * unit.width, unit.depth};  // One row is spread over both rows of the array.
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
  } else if (function == Function::mul || (!is_elementwise(function) && kernel.blocks.wide_accumulators)) {
    cycles = 3 / lanes;
  } else if (scales_operands(function)) {
    cycles = 6 / lanes;
  } else if (function == Function::max_pool) {
    cycles = 1 / lanes;
  }
  return std::max(cycles, arithmetic.activation == Activation::none ? 0.0 : 1.0) / accelerator.cores;
}

// `moved` is summed over the blocks, so overlapping windows count twice. `pieces` is the number of blocks.
Traffic traffic(const FeatureMap& map, DataType type, const Extent& moved, const Extent& pieces) {
  const int size = size_of(type);
  const double rows = moved.height;
  if (map.layout == Layout::nhcwb16) {
    const double bricks = divide_up(moved.depth, brick_depth);
    return {rows * moved.width * bricks * brick_depth * size, rows * pieces.width * bricks};
  }
  const bool dense_rows = pieces.depth == 1 && map.stride_x == moved.depth * size;
  return {rows * moved.width * moved.depth * size, rows * (dense_rows ? pieces.width : moved.width * pieces.depth)};
}

// Each block loads the input under it once for every piece of the window, and for CONV once for every block of depth.
Traffic window_traffic(const Accelerator& accelerator, const Kernel& kernel, Extent blocks) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const auto along = [&](const kernels::Slide& slide, std::int64_t outputs, std::int64_t count) {
    const std::int64_t pieces = divide_up(slide.span(), 8);
    const std::int64_t positions = (outputs - count) * slide.stride * pieces + count * slide.span();
    return divide_up(positions - slide.pad_before - slide.pad_after, arithmetic.upscale == Upscale::none ? 1 : 2);
  };
  Extent moved{along(arithmetic.window.y, kernel.extent.height, blocks.height),
               along(arithmetic.window.x, kernel.extent.width, blocks.width), kernel.extent.depth};
  double passes = 1;
  if (mixes_channels(arithmetic.function)) {
    passes = blocks.depth;
    moved.depth = kernel.input_depth;
    blocks.depth = divide_up(moved.depth, input_block(accelerator, kernel, kernel.blocks).depth);
  }
  const Traffic once = traffic(kernel.input, arithmetic.input_type, moved, blocks);
  return {once.bytes * passes, once.runs * passes};
}

}  // namespace

Work work_of(const Accelerator& accelerator, const Kernel& kernel) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const Extent& extent = kernel.extent;
  const Extent& block = kernel.blocks.block;
  const Extent blocks{divide_up(extent.height, block.height), divide_up(extent.width, block.width),
                      divide_up(extent.depth, block.depth)};
  Work work{.mac_cycles = mac_cycles(accelerator, kernel),
            .output_cycles = cycles_per_output(accelerator, kernel) * extent.size(),
            .blocks = static_cast<double>(blocks.size()),
            .weight_passes = arithmetic.reads_scale_records() ? 1.0 * blocks.height * blocks.width : 0,
            .input = is_elementwise(arithmetic.function) ? traffic(kernel.input, arithmetic.input_type, extent, blocks)
                                                         : window_traffic(accelerator, kernel, blocks),
            .output = traffic(kernel.output, arithmetic.output_type, extent, blocks)};
  if (kernel.input2 && !kernel.input2->scalar) {
    const SecondInput& second = *kernel.input2;
    const Extent moved{(second.broadcast_y ? blocks : extent).height, (second.broadcast_x ? blocks : extent).width,
                       (second.broadcast_c ? blocks : extent).depth};
    work.input2 = traffic(second.map, second.type, moved, blocks);
  }
  return work;
}

}  // namespace npuscope::ethosu
