// Stands in for oneTBB's loop, whose ordering ThreadSanitizer cannot see. Neighbouring parts always run on different
// threads, so that a race between them shows on every run.
#pragma once

#include <future>

namespace tbb {

template <class Index, class Work>
void parallel_for(Index first, Index last, const Work& work) {
  const auto every_other_from = [&](Index start) {
    for (Index part = start; part < last; part += 2) {
      work(part);
    }
  };
  std::future<void> others = std::async(std::launch::async, every_other_from, first + 1);
  every_other_from(first);
  others.get();
}

}  // namespace tbb
