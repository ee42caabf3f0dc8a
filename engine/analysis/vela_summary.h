#pragma once

#include <span>
#include <string>
#include <vector>

#include "ethosu/memory_system.h"
#include "plan/step.h"

namespace npuscope {

// Our figures for a finished compilation, in the columns of Vela's summary. docs/command-line.md defines them.
std::string vela_summary_csv(const std::string& network, std::span<const Stage> stages,
                             const ethosu::MemorySystem& memory, const std::vector<std::string>& config_files);

}  // namespace npuscope
