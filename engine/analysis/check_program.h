#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ethosu/check/check.h"
#include "ethosu/memory_system.h"
#include "plan/step.h"

namespace npuscope {

// The hardware that a file is meant to run on, as far as the user has said.
struct Board {
  const ethosu::Accelerator* accelerator = nullptr;
  std::optional<ethosu::MemorySystem> memory;
};

struct ProgramFault {
  ethosu::Fault fault;
  OperationRef operation;              // of the file; null for a fault of the whole
  std::optional<std::size_t> stream;   // counted as by streams_of()
  std::optional<std::int64_t> offset;  // of the command
  std::string text;                    // the place and the message
};

// What a board would get wrong in a compiled file, from its bytes alone.
std::vector<ProgramFault> check_program(const Program& program, const Board& board = {}, const Progress& progress = {});

}  // namespace npuscope
