#include "base/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <optional>

namespace npuscope {
namespace {

// Handing work to another thread takes a few microseconds.
constexpr std::int64_t least_cycles_per_thread = 25'000;
constexpr std::int64_t ranges_per_thread = 4;

std::atomic<int>& thread_limit() {
  static std::atomic<int> limit = tbb::info::default_concurrency();
  return limit;
}

}  // namespace

void limit_threads(int most) {
  static std::optional<tbb::global_control> control;
  const int cores = tbb::info::default_concurrency();
  thread_limit() = most > 0 ? std::min(most, cores) : cores;
  control.emplace(tbb::global_control::max_allowed_parallelism, thread_limit().load());
}

std::int64_t threads_for(std::int64_t cycles) {
  return cycles < 2 * least_cycles_per_thread
             ? 1
             : std::min<std::int64_t>(cycles / least_cycles_per_thread, thread_limit());
}

void for_each_part(std::int64_t count, std::int64_t threads, const std::function<void(std::int64_t)>& work) {
  if (threads > 1 && count > 1) {
    tbb::parallel_for(std::int64_t{0}, count, work);
    return;
  }
  for (std::int64_t part = 0; part < count; ++part) {
    work(part);
  }
}

void for_each_range(std::int64_t count, std::int64_t cycles,
                    const std::function<void(std::int64_t, std::int64_t)>& work) {
  const std::int64_t threads = threads_for(count * cycles);
  const std::int64_t ranges = std::min(count, threads == 1 ? 1 : ranges_per_thread * threads);
  for_each_part(ranges, threads,
                [&](std::int64_t range) { work(count * range / ranges, count * (range + 1) / ranges); });
}

}  // namespace npuscope
