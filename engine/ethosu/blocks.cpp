#include "ethosu/blocks.h"

#include <fmt/format.h>

#include <algorithm>

namespace npuscope::ethosu {
namespace {

using kernels::Extent;

constexpr int output_banks = 2;

// Every buffer is doubled, so that one half fills while the other is used.
int banks_for(std::int64_t bytes, int granule) { return round_up(2 * divide_up(bytes, bank_bytes), granule); }

int input_banks(const Accelerator& accelerator, const Kernel& kernel, const BlockConfig& blocks) {
  const Extent block = input_block(accelerator, kernel, blocks);
  const int size = size_of(kernel.arithmetic.input_type);
  return banks_for(block.height * block.width * round_up(block.depth * size, 8),
                   size == 4 ? accelerator.granules.wide_input : accelerator.granules.narrow_input);
}

int accumulator_banks(const Accelerator& accelerator, const Kernel& kernel, const BlockConfig& blocks) {
  if (is_elementwise(kernel.arithmetic.function)) {
    return 0;
  }
  const bool one_row =
      kernel.extent.height == 1 && kernel.arithmetic.window.y.taps == 1 && accelerator.microblock.height == 2;
  const std::int64_t count = (one_row ? 1 : blocks.block.height) * blocks.block.width * round_up(blocks.block.depth, 8);
  return blocks.wide_accumulators ? banks_for(5 * count, accelerator.granules.wide_accumulator)
                                  : banks_for(4 * count, accelerator.granules.accumulator);
}

bool buffers_second_input(const Kernel& kernel) {
  return has_second_input(kernel.arithmetic.function) && !(kernel.input2 && kernel.input2->scalar);
}

const char* shape_fault(const Accelerator& accelerator, const Kernel& kernel, const BlockConfig& blocks) {
  const Extent& block = blocks.block;
  const Extent& unit = accelerator.microblock;
  if (std::min({block.height, block.width, block.depth}) < 1 || block.height % unit.height != 0 ||
      block.width % unit.width != 0 || block.depth % unit.depth != 0) {
    return "is not a multiple of the microblock";
  }
  if (block.height > largest_block.height || block.width > largest_block.width || block.depth > largest_block.depth) {
    return "is larger than 32×64×128";
  }
  if (block.depth < kernel.extent.depth && block.depth % brick_depth != 0) {
    return "splits the depth, but not at a multiple of 16";
  }
  if (blocks.part_kernel && kernel.arithmetic.function != Function::conv) {
    return "has the part-kernel order, which is only for CONV";
  }
  return nullptr;
}

const char* bank_fault(const Accelerator& accelerator, const Kernel& kernel, const BlockConfig& blocks) {
  const int input = input_banks(accelerator, kernel, blocks);
  const bool second = buffers_second_input(kernel);
  if (output_banks + input > (second ? blocks.input2_start : blocks.input_end)) {
    return "needs more banks for its input";
  }
  if (second && blocks.input2_start + input > blocks.input_end) {
    return "needs more banks for its second input";
  }
  if (blocks.input_end > blocks.accumulator_start) {
    return "has its input in the banks of its accumulators";
  }
  if (blocks.accumulator_start + accumulator_banks(accelerator, kernel, blocks) >
      working_banks(accelerator, kernel.arithmetic)) {
    return "runs past the banks that it may use";
  }
  return nullptr;
}

}  // namespace

Extent input_block(const Accelerator& accelerator, const Kernel& kernel, const BlockConfig& blocks) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  if (is_elementwise(arithmetic.function)) {
    return blocks.block;
  }
  const auto along = [&](const kernels::Slide& slide, std::int64_t outputs, std::int64_t unit) {
    const std::int64_t positions = (outputs - 1) * slide.stride + std::min<std::int64_t>(slide.span(), 8) +
                                   (arithmetic.upscale == Upscale::nearest ? 1 : 0);
    return round_up(divide_up(positions, arithmetic.upscale == Upscale::none ? 1 : 2), unit);
  };
  std::int64_t depth = blocks.block.depth;
  if (mixes_channels(arithmetic.function)) {
    const bool is_16_bit = size_of(arithmetic.input_type) == 2;
    depth = round_up(std::min<std::int64_t>(kernel.input_depth, is_16_bit || blocks.part_kernel ? 16 : 32),
                     is_16_bit ? 4 : 8);
  }
  return {along(arithmetic.window.y, blocks.block.height, accelerator.microblock.height),
          along(arithmetic.window.x, blocks.block.width, accelerator.microblock.width), depth};
}

std::optional<BlockConfig> fit_blocks(const Accelerator& accelerator, const Kernel& kernel, BlockConfig wanted) {
  if (shape_fault(accelerator, kernel, wanted) != nullptr) {
    return std::nullopt;
  }
  const Function function = kernel.arithmetic.function;
  const int top = working_banks(accelerator, kernel.arithmetic);
  const int first_end = output_banks + input_banks(accelerator, kernel, wanted);
  wanted.input_end = is_elementwise(function) ? top : first_end;
  wanted.input2_start = has_second_input(function) ? first_end : 0;
  wanted.accumulator_start = top - accumulator_banks(accelerator, kernel, wanted);
  return bank_fault(accelerator, kernel, wanted) == nullptr ? std::optional(wanted) : std::nullopt;
}

std::optional<std::string> block_fault(const Accelerator& accelerator, const Kernel& kernel) {
  const char* fault = shape_fault(accelerator, kernel, kernel.blocks);
  if (fault == nullptr) {
    fault = bank_fault(accelerator, kernel, kernel.blocks);
  }
  if (fault == nullptr) {
    return std::nullopt;
  }
  const Extent& block = kernel.blocks.block;
  return fmt::format("the block of {}×{}×{} {}", block.height, block.width, block.depth, fault);
}

}  // namespace npuscope::ethosu
