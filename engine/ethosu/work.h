#pragma once

#include <cstdint>

#include "ethosu/accelerator.h"
#include "ethosu/job.h"

// What a kernel asks of the NPU and of its buses, whatever memories are behind them.
namespace npuscope::ethosu {

// The traffic of one feature map. Each run is a stretch of neighbouring bytes, and so at least one burst.
struct Traffic {
  double bytes = 0;
  double runs = 0;
};

struct Work {
  double mac_cycles = 0;
  double output_cycles = 0;
  double blocks = 0;
  double loads = 0;          // of input: one for each block, or for each slice of its channels where they are summed
  double weight_passes = 0;  // how often the weights and scale records are read
  Traffic input;
  Traffic input2;
  Traffic output;
};

Work work_of(const Accelerator& accelerator, const Kernel& kernel);

}  // namespace npuscope::ethosu
