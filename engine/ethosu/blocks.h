#pragma once

#include <optional>
#include <string>

#include "ethosu/accelerator.h"
#include "ethosu/job.h"

// How a kernel's work is cut into blocks that fit in SHRAM.
namespace npuscope::ethosu {

inline constexpr kernels::Extent largest_block{32, 64, 128};

// A legal and fast choice. It depends on the arithmetic, the extents and whether a second input is a scalar, not on
// addresses or on the kernel's own `blocks`. The default rate is that of weights read straight from flash.
BlockConfig choose_blocks(const Accelerator& accelerator, const Kernel& kernel, double weight_bytes_per_cycle = 1);

// `wanted` with its banks filled in, if its block, order and accumulators are legal for the kernel.
std::optional<BlockConfig> fit_blocks(const Accelerator& accelerator, const Kernel& kernel, BlockConfig wanted);

// Why the kernel's own `blocks` are illegal, if they are.
std::optional<std::string> block_fault(const Accelerator& accelerator, const Kernel& kernel);

// The input that SHRAM holds at one time.
kernels::Extent input_block(const Accelerator& accelerator, const Kernel& kernel, const BlockConfig& blocks);

}  // namespace npuscope::ethosu
