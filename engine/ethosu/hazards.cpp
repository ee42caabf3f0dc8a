#include "ethosu/hazards.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <optional>

#include "ethosu/boxes.h"

namespace npuscope::ethosu {
namespace {

void add_streams(std::vector<Access>& accesses, const CoreStreams& streams) {
  for (const ByteRange& range : streams.cores) {
    accesses.push_back(bytes_of(streams.region, range));
  }
}

Footprint kernel_footprint(const Accelerator& accelerator, const Kernel& kernel) {
  std::vector<Access> reads;
  for (const MapUse& input : inputs_of(kernel)) {
    std::ranges::copy(row_hulls(input), std::back_inserter(reads));
  }
  if (has_weights(kernel.arithmetic.function)) {
    add_streams(reads, kernel.weights);
  }
  if (kernel.arithmetic.reads_scale_records()) {
    add_streams(reads, kernel.scales);
  }
  // Vela does not always let one table load while another is in use, so that is not known to be safe.
  if (kernel.arithmetic.activation == Activation::table) {
    reads.push_back({shram_region, table_address(accelerator, 0), table_address(accelerator, table_slots)});
  }

  std::vector<Access> writes = row_hulls(output_of(kernel));
  writes.push_back({shram_region, 0, working_banks(accelerator, kernel.arithmetic) * bank_bytes});
  return {joined(std::move(reads)), joined(std::move(writes))};
}

// The jobs of one queue that may still be running, oldest first.
class Unfinished {
 public:
  Unfinished(Wait::Queue queue, std::size_t capacity) : queue_(queue), capacity_(capacity) {}

  void start(Footprint job) {
    jobs_.push_back(std::move(job));
    if (jobs_.size() > capacity_) {
      jobs_.pop_front();
    }
  }

  // Adds the weakest wait, if any, after which `next` conflicts with none of them.
  void wait_for_conflicts(const Footprint& next, std::vector<Job>& stream) {
    std::size_t must_finish = jobs_.size();
    while (must_finish > 0 && !conflict(jobs_[must_finish - 1], next)) {
      --must_finish;
    }
    if (must_finish > 0) {
      jobs_.erase(jobs_.begin(), jobs_.begin() + must_finish);
      stream.emplace_back(Wait{queue_, static_cast<int>(jobs_.size())});
    }
  }

 private:
  Wait::Queue queue_;
  std::size_t capacity_;
  std::deque<Footprint> jobs_;
};

}  // namespace

std::vector<Access> joined(std::vector<Access> accesses) {
  std::ranges::sort(accesses);
  std::vector<Access> result;
  for (const Access& access : accesses) {
    if (!result.empty() && result.back().region == access.region && access.begin <= result.back().end) {
      result.back().end = std::max(result.back().end, access.end);
    } else if (access.begin < access.end) {
      result.push_back(access);
    }
  }
  return result;
}

std::optional<Access> first_overlap(const std::vector<Access>& first, const std::vector<Access>& second) {
  auto a = first.begin();
  auto b = second.begin();
  while (a != first.end() && b != second.end()) {
    if (std::pair(a->region, a->end) <= std::pair(b->region, b->begin)) {
      ++a;
    } else if (std::pair(b->region, b->end) <= std::pair(a->region, a->begin)) {
      ++b;
    } else {
      return Access{a->region, std::max(a->begin, b->begin), std::min(a->end, b->end)};
    }
  }
  return std::nullopt;
}

Footprint footprint(const Accelerator& accelerator, const Job& job) {
  if (const auto* kernel = std::get_if<Kernel>(&job)) {
    return kernel_footprint(accelerator, *kernel);
  }
  if (const auto* dma = std::get_if<Dma>(&job)) {
    return {joined({{dma->source_region, dma->source, dma->source + dma->length}}),
            joined({{dma->target_region.value_or(shram_region), dma->target, dma->target + dma->length}})};
  }
  return {};
}

bool conflict(const Footprint& a, const Footprint& b) {
  return first_overlap(a.writes, b.reads) || first_overlap(a.writes, b.writes) || first_overlap(a.reads, b.writes);
}

std::vector<Job> with_waits(const Accelerator& accelerator, const std::vector<Job>& kernels_and_dmas) {
  Unfinished kernels(Wait::Queue::kernel, accelerator.kernels_in_flight());
  Unfinished dmas(Wait::Queue::dma, accelerator.dmas_in_flight());
  std::vector<Job> stream;
  stream.reserve(2 * kernels_and_dmas.size());
  for (const Job& job : kernels_and_dmas) {
    Footprint touched = footprint(accelerator, job);
    dmas.wait_for_conflicts(touched, stream);
    if (std::holds_alternative<Dma>(job)) {
      kernels.wait_for_conflicts(touched, stream);
      dmas.start(std::move(touched));
    } else if (std::holds_alternative<Kernel>(job)) {
      kernels.start(std::move(touched));  // Kernels follow each other by their block dependency.
    }
    stream.push_back(job);
  }
  return stream;
}

}  // namespace npuscope::ethosu
