#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "base/bytes.h"
#include "ethosu/accelerator.h"
#include "ethosu/job.h"

namespace npuscope::ethosu {

class Calculator;

// Keeps a stream's calculators, so that weights are decoded once for all stripes and inferences. Each is checked
// against the weights' bytes at each use, so it also serves after a DMA and is never stale.
class CalculatorCache {
 public:
  using Streams = std::array<ByteView, 2>;  // one for each core

  CalculatorCache(const Accelerator& accelerator, std::size_t jobs) : accelerator_(&accelerator), by_job_(jobs) {}

  // Valid until the next call. The streams are empty unless the kernel reads scale records.
  const Calculator& of(std::size_t job, const Kernel& kernel, const Streams& weights, const Streams& scales);

 private:
  struct Entry;

  const Accelerator* accelerator_;
  std::vector<std::shared_ptr<const Entry>> by_job_;
  std::multimap<std::size_t, std::shared_ptr<const Entry>> by_hash_;  // of those that have streams
  std::int64_t weight_count_ = 0;
};

}  // namespace npuscope::ethosu
