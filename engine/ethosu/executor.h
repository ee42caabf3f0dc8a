#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "base/progress.h"
#include "ethosu/memory.h"
#include "ethosu/stream.h"
#include "ethosu/weights.h"
#include "numerics/array.h"

namespace npuscope::ethosu {

// Called after each kernel with what it wrote, as [1, height, width, depth].
using Observer = std::function<void(std::size_t job, const Array& written)>;

// Runs each job to its end, in order. That gives the right numbers for a correct stream, and hides a missing wait.
class Executor {
 public:
  explicit Executor(Stream stream);

  [[nodiscard]] const Stream& stream() const { return stream_; }

  // Throws an InputError, usually an ExecutionFault, that names the command's offset.
  void run(const Regions& regions, const Progress& progress = {}, const Observer& observer = {});

 private:
  struct KnownWeights {
    WeightLayout layout;
    EncodedWeights encoded;
    DecodedWeights decoded;
  };

  Array run_kernel(const Kernel& kernel, const Regions& regions, Memory& shram);
  const DecodedWeights& weights_of(const Kernel& kernel, const Regions& regions);

  Stream stream_;
  // Found by content, so they also serve after a DMA and are never stale.
  std::vector<KnownWeights> known_weights_;
  std::int64_t known_weight_count_ = 0;
};

}  // namespace npuscope::ethosu
