#pragma once

#include <cstddef>
#include <functional>

#include "base/progress.h"
#include "ethosu/calculator_cache.h"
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
  Array run_kernel(std::size_t job, const Regions& regions, Memory& shram);

  Stream stream_;
  CalculatorCache calculators_;
};

}  // namespace npuscope::ethosu
