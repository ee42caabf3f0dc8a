#include "backend/prefetching/loader.h"

#include <algorithm>
#include <utility>

#include "plan/sram.h"

namespace npuscope::backend {
namespace {

using ethosu::Wait;

// A shorter part of a load is not worth its commands.
constexpr double least_piece_bytes = 512;
constexpr double least_gain = 100;
constexpr std::int64_t kernel_command_bytes = 64;
constexpr std::int64_t dma_command_bytes = 28;
// Looking further ahead gains nothing, and keeps the time linear in the number of tasks.
constexpr std::size_t most_loads_ahead = 256;

class Loader {
 public:
  Loader(const Workload& workload, const LoadPolicy& policy)
      : work_(workload),
        policy_(policy),
        clock_(workload.accelerator, workload.memory),
        rate_(workload.accelerator.bus_bytes() * workload.memory.constants.clock_scale),
        states_(workload.loads.size()) {
    loading_.addresses.resize(states_.size());
    for (std::size_t i = 0; i < states_.size(); ++i) {
      states_[i].stays_in_flash = !policy.loads_all && work_.loads[i].gain < least_gain;
    }
  }

  Loading load() && {
    for (position_ = 0; position_ < work_.tasks.size(); ++position_) {
      const TimedTask& task = work_.tasks[position_];
      if (task.kind == Task::Kind::cpu) {
        clock_.finish();
      } else if (task.kind == Task::Kind::load_table) {
        load_table(std::get<ethosu::Dma>(task.job));
      } else {
        finish_load();
        run_kernel(task);
        while (load_ahead()) {
        }
      }
    }
    loading_.cycles = clock_.finish();
    return std::move(loading_);
  }

 private:
  struct State {
    bool stays_in_flash = false;
    std::int64_t loaded = 0;
    std::size_t transfers = 0;  // how many had been issued with its last
  };

  [[nodiscard]] double cycles_for(std::int64_t bytes) const {
    return static_cast<double>(bytes) / rate_ + work_.memory.constants.read_latency;
  }

  [[nodiscard]] std::int64_t bytes_left(std::size_t load) const {
    return work_.loads[load].weights->bytes() - states_[load].loaded;
  }

  void issue(const ethosu::Dma& dma) {
    dma_ends_.push_back(static_cast<double>(clock_.issue(dma, dma_command_bytes).end));
  }

  void load_table(const ethosu::Dma& dma) {
    const bool shares_banks = !ethosu::reserves_table_banks(work_.accelerator);
    if (const int since = shares_banks ? 0 : kernels_since_table_; since < work_.accelerator.kernels_in_flight()) {
      clock_.issue(Wait{Wait::Queue::kernel, since}, 0);
    }
    issue(dma);
    table_transfers_ = dma_ends_.size();
  }

  void wait_for(std::size_t transfers) {
    clock_.issue(Wait{Wait::Queue::dma, static_cast<int>(dma_ends_.size() - transfers)}, 0);
  }

  void run_kernel(const TimedTask& task) {
    ethosu::Kernel kernel = std::get<ethosu::Kernel>(task.job);
    if (task.load && loading_.addresses[*task.load]) {
      work_.loads[*task.load].weights->place(kernel, sram_region(work_.memory), 0);
      wait_for(states_[*task.load].transfers);
    }
    const bool has_table = kernel.arithmetic.activation == ethosu::Activation::table;
    if (has_table) {
      wait_for(table_transfers_);
    }
    kernels_since_table_ = has_table ? 0 : kernels_since_table_ + 1;
    const ethosu::JobCost cost = clock_.issue(kernel, kernel_command_bytes);
    kernel_end_ = static_cast<double>(cost.end);
    const bool reads_flash = !task.load || !loading_.addresses[*task.load];
    flash_free_ = static_cast<double>(cost.start) + (reads_flash ? task.direct : task.staged).constants;
    previous_kernel_ = std::exchange(last_kernel_, position_);
  }

  void transfer(std::size_t load, std::int64_t bytes, bool runs_ahead) {
    loading_.transfers.push_back({load, {states_[load].loaded, bytes}, position_ + (runs_ahead ? 1 : 0), runs_ahead});
    issue({.target_region = sram_region(work_.memory), .length = bytes});
    states_[load].loaded += bytes;
    states_[load].transfers = dma_ends_.size();
  }

  // What has not been loaded by the time it is needed is loaded now, or read from flash.
  void finish_load() {
    const std::optional<std::size_t> index = work_.tasks[position_].load;
    if (!index || work_.loads[*index].first_use != position_) {
      return;
    }
    const Load& load = work_.loads[*index];
    const bool pays = load.gain > cycles_for(load.weights->bytes());
    if (!loading_.addresses[*index] && pays) {
      claim_room(*index);
    }
    states_[*index].stays_in_flash = !loading_.addresses[*index];
    if (loading_.addresses[*index] && bytes_left(*index) > 0) {
      transfer(*index, bytes_left(*index), false);
    }
  }

  // An address that is free from the position `from` to the load's last use.
  [[nodiscard]] std::optional<std::int64_t> find_room(std::size_t index, std::size_t from) const {
    const Load& load = work_.loads[index];
    const std::int64_t size = load.weights->bytes();
    std::optional<std::int64_t> found;
    std::int64_t gap = 0;
    const auto end_gap_at = [&](std::int64_t end) {
      if (end - gap >= size && (!found || policy_.fills_from_top)) {
        found = policy_.fills_from_top ? end - size : gap;
      }
    };
    for (const Lease& other : near_) {
      const bool is_void = other.load && (*other.load == index || states_[*other.load].stays_in_flash ||
                                          loading_.addresses[*other.load]);
      if (!is_void && other.last >= from && other.first <= load.last_use) {
        end_gap_at(other.address);
        gap = std::max(gap, other.address + other.size);
      }
    }
    end_gap_at(policy_.capacity / 16 * 16);
    return found;
  }

  bool claim_room(std::size_t index) {
    const Load& load = work_.loads[index];
    const auto add = [&](const Lease& lease) {
      near_.insert(std::ranges::upper_bound(near_, lease.address, {}, &Lease::address), lease);
    };
    std::erase_if(near_, [&](const Lease& lease) { return lease.last < previous_kernel_; });
    for (; next_lease_ < work_.leases.size() && work_.leases[next_lease_].first <= load.last_use; ++next_lease_) {
      if (work_.leases[next_lease_].last >= previous_kernel_) {
        add(work_.leases[next_lease_]);
      }
    }
    std::optional<std::int64_t>& address = loading_.addresses[index];
    address = find_room(index, previous_kernel_);
    if (!address) {
      // Bytes that the kernel before still uses are second best, since the load must wait for it.
      address = find_room(index, position_);
      if (!address) {
        return false;
      }
      clock_.issue(Wait{Wait::Queue::kernel, last_kernel_ == position_ ? 1 : 0}, 0);
    }
    add({*address, load.weights->bytes(), position_, load.last_use});
    return true;
  }

  // When a transfer for the load has to be over, looking no further than `horizon`.
  struct Deadline {
    double time = 0;
    bool is_own = false;  // its own kernel is due then. Otherwise something else needs the flash
  };
  [[nodiscard]] std::optional<Deadline> deadline_for(const Load& load, double horizon) const {
    double time = kernel_end_;
    for (std::size_t next = position_ + 1; time < horizon; ++next) {
      const TimedTask& task = work_.tasks[next];
      if (next == load.first_use || (next + 1 == load.first_use && task.kind == Task::Kind::load_table)) {
        return Deadline{time, true};
      }
      const ethosu::Pace& pace = task.load && states_[*task.load].stays_in_flash ? task.direct : task.staged;
      if (task.kind != Task::Kind::kernel || pace.constants > pace.busy / 16) {
        return Deadline{time + pace.busy - pace.constants, false};
      }
      time += pace.busy;
    }
    return std::nullopt;
  }

  // Issues one transfer just after the current kernel, if that holds nothing up. False if there is no more to do.
  bool load_ahead() {
    while (next_load_ < states_.size() && (states_[next_load_].stays_in_flash || bytes_left(next_load_) == 0)) {
      ++next_load_;
    }
    // What one stream loads, the next cannot count on.
    for (stream_end_ = std::max(stream_end_, position_);
         stream_end_ < work_.tasks.size() && work_.tasks[stream_end_].kind != Task::Kind::cpu;) {
      ++stream_end_;
    }
    const double dma_free = std::max(dma_ends_.empty() ? 0 : dma_ends_.back(), flash_free_);
    if (next_load_ == states_.size() || work_.loads[next_load_].first_use > stream_end_ || dma_free >= kernel_end_ ||
        (next_load_ >= most_loads_ahead && work_.loads[next_load_ - most_loads_ahead].first_use > position_)) {
      return false;
    }
    const Load& load = work_.loads[next_load_];
    std::int64_t bytes = bytes_left(next_load_);
    const double end = dma_free + cycles_for(bytes);
    const std::optional<Deadline> deadline = deadline_for(load, end);
    const bool has_begun = loading_.addresses[next_load_].has_value();
    if (deadline && deadline->is_own && !has_begun && !policy_.loads_late && end - deadline->time > load.gain) {
      states_[next_load_].stays_in_flash = true;
      return true;
    }
    if (deadline && !deadline->is_own && end > deadline->time) {
      const double room = (deadline->time - dma_free - work_.memory.constants.read_latency) * rate_;
      if (room < least_piece_bytes) {
        return false;
      }
      bytes = static_cast<std::int64_t>(room) / 16 * 16;
    }
    if (!has_begun && !claim_room(next_load_)) {
      return false;
    }
    transfer(next_load_, bytes, true);
    return bytes_left(next_load_) == 0;
  }

  const Workload& work_;
  LoadPolicy policy_;
  ethosu::Clock clock_;
  double rate_;  // of the constants' memory, in bytes a cycle
  std::vector<State> states_;
  Loading loading_;
  std::size_t position_ = 0;
  std::size_t last_kernel_ = 0;
  std::size_t previous_kernel_ = 0;
  std::size_t stream_end_ = 0;
  std::size_t next_load_ = 0;
  std::size_t next_lease_ = 0;
  std::vector<Lease> near_;
  std::vector<double> dma_ends_;
  std::size_t table_transfers_ = 0;
  int kernels_since_table_ = 2;
  double kernel_end_ = 0;
  double flash_free_ = 0;
};

}  // namespace

Loading load_early(const Workload& workload, const LoadPolicy& policy) { return Loader(workload, policy).load(); }

}  // namespace npuscope::backend
