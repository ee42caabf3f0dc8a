#pragma once

#include <string>
#include <vector>

#include "ethosu/memory_system.h"
#include "plan/step.h"

namespace npuscope {

// What a compiled file needs, from its bytes alone.
struct ProgramSummary {
  std::string accelerator;
  std::int64_t arena_bytes = 0;  // what the file plans, and the tensors that it leaves to the runtime
  std::int64_t sram_bytes = 0;   // the arena; or, with a dedicated SRAM, only the fast scratch
  std::int64_t flash_bytes = 0;  // the commands, and the constants of the NPU and the CPU
  std::int64_t streams = 0;
  std::int64_t kernels = 0;
  std::int64_t cycles = 0;  // estimated, and without the CPU's operators
  double milliseconds = 0;
  Operations cpu_operations;
};

ProgramSummary summarize(const Program& program, const ethosu::MemorySystem& memory);

}  // namespace npuscope
