#include "ethosu/cost.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ethosu/work.h"

namespace npuscope::ethosu {
namespace {

constexpr int memory_kinds = 4;

Limit limit_of(MemoryKind kind) {
  constexpr std::array<Limit, memory_kinds> limits{Limit::sram, Limit::dram, Limit::flash, Limit::flash};
  return limits[static_cast<int>(kind)];
}

// What a job needs, if nothing else is running.
struct Demand {
  double compute = 0;
  Limit unit = Limit::macs;
  std::array<double, memory_kinds> memory{};  // the cycles for which it keeps each busy
  double latency = 0;                         // on top of whichever of those is longest
};

// The share of one memory that a job takes while it runs.
struct Claim {
  double start = 0;
  double end = 0;
  double share = 0;
};

// When a job has had `cycles` of a memory, if it gets only what the other queue's earlier jobs leave.
double served_at(double time, double cycles, const std::vector<Claim>& others) {
  for (auto claim = std::ranges::upper_bound(others, time, {}, &Claim::end);
       claim != others.end() && claim->start < time + cycles; ++claim) {
    const double from = std::max(time, claim->start);
    cycles -= from - time;
    const double left = (1 - claim->share) * (claim->end - from);
    if (cycles < left) {
      return from + cycles / (1 - claim->share);
    }
    cycles -= left;
    time = claim->end;
  }
  return time + cycles;
}

struct Queue {
  int in_flight = 1;
  std::vector<double> ends;
  std::array<std::vector<Claim>, memory_kinds> claims;
};

class Machine {
 public:
  Machine(const Accelerator& accelerator, const MemorySystem& memory) : accelerator_(accelerator), memory_(memory) {}

  // Commands are read from the same memory as the constants, while earlier jobs run.
  void fetch(std::int64_t bytes) { now_ += bytes / bytes_per_cycle(memory_.constants); }

  JobCost issue(const Kernel& kernel) { return run(demand_of(kernel), kernels_, dmas_); }
  JobCost issue(const Dma& dma) { return run(demand_of(dma), dmas_, kernels_); }
  JobCost issue(const Wait& wait) {
    const double start = now_;
    wait_for(wait.queue == Wait::Queue::dma ? dmas_ : kernels_, wait.still_running);
    return {whole(start), whole(now_), Limit::waiting};
  }

  std::int64_t finish() {
    wait_for(kernels_, 0);
    wait_for(dmas_, 0);
    return whole(now_);
  }

 private:
  static std::int64_t whole(double cycles) { return std::llround(std::min(cycles, 0x1p62)); }

  [[nodiscard]] double bytes_per_cycle(const Port& port) const { return accelerator_.bus_bytes() * port.clock_scale; }

  // A run shorter than a burst costs a whole one.
  double add(Demand& demand, int region, Traffic traffic) const {
    const Port& port = memory_.port_of(region);
    const double cycles = std::max(traffic.bytes, traffic.runs * port.burst_length) / bytes_per_cycle(port);
    demand.memory[static_cast<int>(port.kind)] += cycles;
    return cycles;
  }

  [[nodiscard]] Demand demand_of(const Kernel& kernel) const {
    const Work work = work_of(accelerator_, kernel);
    Demand demand{.compute = std::max(work.mac_cycles, work.output_cycles),
                  .unit = work.mac_cycles >= work.output_cycles ? Limit::macs : Limit::output};
    const double input = add(demand, kernel.input.region, work.input);
    const double output = add(demand, kernel.output.region, work.output);
    if (kernel.input2) {
      add(demand, kernel.input2->map.region, work.input2);
    }
    for (const CoreStreams& streams : {kernel.weights, kernel.scales}) {
      add(demand, streams.region, {work.weight_passes * (streams.cores[0].length + streams.cores[1].length), 0});
    }
    // The pipeline fills and drains with one block. A block dependency lets its neighbours hide that.
    if (kernel.block_dependency == 0) {
      demand.latency = (input + std::min(work.mac_cycles, work.output_cycles) + output) / work.blocks +
                       memory_.port_of(kernel.input.region).read_latency +
                       memory_.port_of(kernel.output.region).write_latency;
    }
    return demand;
  }

  [[nodiscard]] Demand demand_of(const Dma& dma) const {
    Demand demand{.latency = static_cast<double>(memory_.port_of(dma.source_region).read_latency)};
    const Traffic traffic{static_cast<double>(dma.length), 1};
    add(demand, dma.source_region, traffic);
    if (dma.target_region) {
      add(demand, *dma.target_region, traffic);
    }
    return demand;
  }

  void wait_for(const Queue& queue, std::size_t still_running) {
    if (queue.ends.size() > still_running) {
      now_ = std::max(now_, queue.ends[queue.ends.size() - 1 - still_running]);
    }
  }

  JobCost run(const Demand& demand, Queue& queue, const Queue& other) {
    wait_for(queue, queue.in_flight - 1);
    const double start = std::max(now_, queue.ends.empty() ? 0 : queue.ends.back());
    double end = start + demand.compute;
    Limit limit = demand.unit;
    for (int kind = 0; kind < memory_kinds; ++kind) {
      const double served = demand.memory[kind] > 0 ? served_at(start, demand.memory[kind], other.claims[kind]) : 0;
      if (served > end) {
        end = served;
        limit = limit_of(static_cast<MemoryKind>(kind));
      }
    }
    end += demand.latency;
    for (int kind = 0; kind < memory_kinds; ++kind) {
      if (demand.memory[kind] > 0 && end > start) {
        queue.claims[kind].push_back({start, end, demand.memory[kind] / (end - start)});
      }
    }
    queue.ends.push_back(end);
    return {whole(start), whole(end), limit};
  }

  const Accelerator& accelerator_;
  const MemorySystem& memory_;
  double now_ = 0;  // when the next command can be read
  Queue kernels_{accelerator_.kernels_in_flight()};
  Queue dmas_{accelerator_.dmas_in_flight()};
};

}  // namespace

std::string_view name_of(Limit limit) {
  constexpr std::array<std::string_view, 6> names{"MACs", "output unit", "SRAM", "DRAM", "flash", "waiting"};
  return names.at(static_cast<int>(limit));
}

Cost estimate(const Stream& stream, const MemorySystem& memory) {
  Machine machine(*stream.accelerator, memory);
  Cost cost;
  for (std::size_t index = 0; index < stream.jobs.size(); ++index) {
    machine.fetch(stream.offsets.at(index) - (index == 0 ? 0 : stream.offsets[index - 1]));
    cost.jobs.push_back(std::visit([&](const auto& job) { return machine.issue(job); }, stream.jobs[index]));
  }
  cost.cycles = machine.finish();
  return cost;
}

}  // namespace npuscope::ethosu
