#include <algorithm>
#include <deque>

#include "ethosu/block_dependency.h"
#include "ethosu/boxes.h"
#include "ethosu/check/rules.h"

namespace npuscope::ethosu {
namespace {

// footprint() errs on the safe side, which is right for placing waits but not for blaming a stream.
Footprint exact_footprint(const Accelerator& accelerator, const Job& job) {
  const auto* kernel = std::get_if<Kernel>(&job);
  if (kernel == nullptr) {
    return footprint(accelerator, job);
  }
  const std::int64_t table = table_address(accelerator, kernel->table_slot);
  std::vector<Access> reads{{shram_region, table, table + kernel->arithmetic.table_bytes()}};
  for (const MapUse& input : inputs_of(*kernel)) {
    std::ranges::copy(bytes_of(input), std::back_inserter(reads));
  }
  for (const CoreStreams& streams : {kernel->weights, kernel->scales}) {
    for (const ByteRange& range : streams.cores) {
      reads.push_back(bytes_of(streams.region, range));
    }
  }
  std::vector<Access> writes = bytes_of(output_of(*kernel));
  writes.push_back({shram_region, 0, working_banks(accelerator, kernel->arithmetic) * bank_bytes});
  return {joined(std::move(reads)), joined(std::move(writes))};
}

class Queues {
 public:
  Queues(const Stream& stream, std::size_t segment, Faults& faults)
      : stream_(stream), segment_(segment), accelerator_(*stream.accelerator), faults_(faults) {}

  void issue(std::size_t job) {
    const Job& command = stream_.jobs[job];
    if (const auto* wait = std::get_if<Wait>(&command)) {
      drain(wait->queue == Wait::Queue::dma ? dmas_ : kernels_, wait->still_running);
      return;
    }
    Running started{job, footprint(accelerator_, command)};
    if (const auto* kernel = std::get_if<Kernel>(&command)) {
      require_apart(started, dmas_, "DMA_WAIT");
      follow(job, *kernel);
      kernels_.push_back(std::move(started));
      drain(kernels_, accelerator_.kernels_in_flight());
    } else {
      require_apart(started, kernels_, "KERNEL_WAIT");
      dmas_.push_back(std::move(started));
      drain(dmas_, accelerator_.dmas_in_flight());
    }
  }

 private:
  struct Running {
    std::size_t job = 0;
    Footprint touched;
  };

  static void drain(std::deque<Running>& queue, std::size_t still_running) {
    while (queue.size() > still_running) {
      queue.pop_front();
    }
  }

  void require_apart(const Running& started, std::deque<Running>& others, std::string_view wait) {
    for (std::size_t later = 0; later < others.size(); ++later) {
      const Running& other = others[others.size() - 1 - later];
      if (!conflict(started.touched, other.touched)) {
        continue;
      }
      const Footprint mine = exact_footprint(accelerator_, stream_.jobs[started.job]);
      const Footprint theirs = exact_footprint(accelerator_, stream_.jobs[other.job]);
      const auto report = [&](const std::optional<Access>& bytes, std::string_view does, std::string_view doing) {
        if (bytes) {
          faults_.add({segment_, started.job}, "missing-wait",
                      "it {} {}, which {} may still be {}: {} {} is needed first", does, bytes_text(*bytes),
                      faults_.name_of({segment_, other.job}), doing, wait, later);
        }
        return bytes.has_value();
      };
      if (report(first_overlap(mine.reads, theirs.writes), "reads", "writing") ||
          report(first_overlap(mine.writes, theirs.reads), "writes", "reading") ||
          report(first_overlap(mine.writes, theirs.writes), "writes", "writing")) {
        drain(others, later);  // One missing wait is one fault.
        return;
      }
    }
  }

  void follow(std::size_t job, const Kernel& kernel) {
    if (kernels_.empty() || kernel.block_dependency == 0) {
      return;
    }
    const std::size_t previous = kernels_.back().job;
    const int safe = safe_block_dependency(accelerator_, std::get<Kernel>(stream_.jobs[previous]), kernel);
    if (kernel.block_dependency > safe) {
      faults_.add({segment_, job}, "block-dependency",
                  "BLOCKDEP is {}, but with more than {} it starts before {} has finished with bytes that it needs",
                  kernel.block_dependency, safe, faults_.name_of({segment_, previous}));
    }
  }

  const Stream& stream_;
  std::size_t segment_;
  const Accelerator& accelerator_;
  Faults& faults_;
  std::deque<Running> kernels_;  // those that may be unfinished, oldest first
  std::deque<Running> dmas_;
};

}  // namespace

void check_ordering(const std::vector<Segment>& segments, Faults& faults, const Progress& progress) {
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const Stream& stream = segments[index].stream;
    Queues queues(stream, index, faults);
    for (std::size_t job = 0; job < stream.jobs.size(); ++job) {
      progress.report("Checking waits", job, stream.jobs.size());
      queues.issue(job);
    }
  }
}

}  // namespace npuscope::ethosu
