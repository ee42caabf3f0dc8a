#include "ethosu/block_dependency.h"

#include <algorithm>
#include <optional>

#include "ethosu/boxes.h"

namespace npuscope::ethosu {
namespace {

using kernels::Extent;

// Blocks are made depth first, then along the row, then downwards.
Box output_block(const Kernel& kernel, std::int64_t index) {
  const Extent counts = block_counts(kernel);
  const auto nth = [](std::int64_t n, std::int64_t size, std::int64_t length) {
    return Interval{n * size, std::min((n + 1) * size, length)};
  };
  return {nth(index / counts.depth / counts.width, kernel.blocks.block.height, kernel.extent.height),
          nth(index / counts.depth % counts.width, kernel.blocks.block.width, kernel.extent.width),
          nth(index % counts.depth, kernel.blocks.block.depth, kernel.extent.depth)};
}

Interval read_for(Interval outputs, const kernels::Slide& slide, Upscale upscale) {
  const std::int64_t factor = upscale == Upscale::none ? 1 : 2;
  const std::int64_t begin = std::max<std::int64_t>(outputs.begin * slide.stride - slide.pad_before, 0);
  const std::int64_t end =
      std::max<std::int64_t>((outputs.end - 1) * slide.stride + slide.span() - slide.pad_before, 0);
  return {begin / factor, divide_up(end, factor)};
}

// What a kernel loads for its nth job: one block's input, or one slice of that input's depth where channels mix.
std::optional<std::vector<Access>> loaded_for(const Kernel& kernel, int job) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const std::int64_t slice = kernel.blocks.part_kernel ? 16 : 32 / size_of(arithmetic.input_type);
  const std::int64_t slices = mixes_channels(arithmetic.function) ? divide_up(kernel.input_depth, slice) : 1;
  if (job / slices >= block_counts(kernel).size()) {
    return std::nullopt;
  }
  const Box block = output_block(kernel, job / slices);
  const std::vector<MapUse> inputs = inputs_of(kernel);
  const Interval channels =
      mixes_channels(arithmetic.function) ? Interval{job % slices * slice, (job % slices + 1) * slice} : block.c;
  std::vector<Access> bytes =
      bytes_of(inputs[0], {read_for(block.y, arithmetic.window.y, arithmetic.upscale),
                           read_for(block.x, arithmetic.window.x, arithmetic.upscale), channels});
  if (inputs.size() > 1) {
    const SecondInput& second = *kernel.input2;
    constexpr Interval one{0, 1};
    std::ranges::copy(bytes_of(inputs[1], {second.broadcast_y ? one : block.y, second.broadcast_x ? one : block.x,
                                           second.broadcast_c ? one : block.c}),
                      std::back_inserter(bytes));
  }
  for (const CoreStreams& streams : {kernel.weights, kernel.scales}) {
    for (const ByteRange& range : streams.cores) {
      bytes.push_back(bytes_of(streams.region, range));
    }
  }
  return joined(std::move(bytes));
}

}  // namespace

Extent block_counts(const Kernel& kernel) {
  const Extent& block = kernel.blocks.block;
  return {divide_up(kernel.extent.height, block.height), divide_up(kernel.extent.width, block.width),
          divide_up(kernel.extent.depth, block.depth)};
}

int safe_block_dependency(const Accelerator& accelerator, const Kernel& previous, const Kernel& next) {
  if (working_banks(accelerator, next.arithmetic) > working_banks(accelerator, previous.arithmetic)) {
    return 0;  // It would put its accumulators over a table that is still in use.
  }
  const std::int64_t blocks = block_counts(previous).size();
  std::vector<std::vector<Access>> unwritten;  // the last block first
  for (std::int64_t back = 0; back < std::min<std::int64_t>(blocks, largest_block_dependency); ++back) {
    unwritten.push_back(joined(bytes_of(output_of(previous), output_block(previous, blocks - 1 - back))));
  }
  int safe = largest_block_dependency;
  for (int job = 0; job < safe; ++job) {
    const std::optional<std::vector<Access>> loaded = loaded_for(next, job);
    for (int back = 0; loaded && back < std::ssize(unwritten) && job + back < safe; ++back) {
      if (first_overlap(*loaded, unwritten[back])) {
        safe = job + back;
      }
    }
  }
  return safe;
}

}  // namespace npuscope::ethosu
