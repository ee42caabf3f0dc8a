#include "backend/prefetch.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backend/block_overlap.h"
#include "backend/commands.h"
#include "backend/prefetching/loader.h"
#include "base/text.h"
#include "operators/npu/kernel.h"
#include "passes/pass.h"
#include "plan/sram.h"

namespace npuscope::backend {
namespace {

// Neither SRAM nor commands are spent on less than this.
constexpr double worthwhile = 1.002;

TimedTask timed(const Plan& plan, const Task& task, const Workload& workload, const ethosu::Kernel* previous) {
  if (task.kind == Task::Kind::cpu) {
    return {task.kind};
  }
  if (task.kind == Task::Kind::load_table) {
    const npu::Table& table = task.operation->op.as<npu::Kernel>()->table;
    return {task.kind, ethosu::Dma{.length = std::ssize(table.bytes(task.operation->output()->element()))}};
  }
  ethosu::Kernel kernel = kernel_of(plan, task, [&](std::size_t i) { return plan.buffers[i].address.value_or(0); });
  kernel.block_dependency = previous == nullptr ? 0 : block_overlap(*plan.accelerator, *previous, kernel);
  const auto pace_from = [&](int region) {
    if (task.weights) {
      task.weights->place(kernel, region, 0);
    }
    return ethosu::pace_of(*plan.accelerator, kernel, workload.memory);
  };
  const ethosu::Pace staged = pace_from(sram_region(workload.memory));
  const ethosu::Pace direct = task.weights ? pace_from(ethosu::constants_region) : staged;
  return {task.kind, kernel, std::nullopt, direct, staged};
}

// Leaves their buffers in the plan.
Workload take_out_loads(Plan& plan, const Graph& graph, const ethosu::MemorySystem& memory) {
  std::erase_if(plan.tasks, [](const Task& task) { return task.kind == Task::Kind::load_weights; });
  find_lifetimes(plan, graph);
  Workload workload{*plan.accelerator, memory};
  const auto lease_of = [](const Buffer& buffer) {
    return Lease{*buffer.address, round_up(buffer.size, 16), buffer.first_task, buffer.last_task};
  };
  workload.tasks.reserve(plan.tasks.size());
  const ethosu::Kernel* previous = nullptr;
  std::map<const ethosu::EncodedWeights*, std::size_t> known;
  for (const Task& task : plan.tasks) {
    const std::size_t position = workload.tasks.size();
    TimedTask& added = workload.tasks.emplace_back(timed(plan, task, workload, previous));
    if (task.kind == Task::Kind::kernel) {
      previous = &std::get<ethosu::Kernel>(added.job);
    } else if (task.kind == Task::Kind::cpu) {
      known.clear();
    }
    if (!task.weights) {
      continue;
    }
    const auto [entry, is_new] = known.try_emplace(task.weights.get(), workload.loads.size());
    added.load = entry->second;
    Load& load = is_new ? workload.loads.emplace_back(Load{task.weights, position}) : workload.loads[entry->second];
    load.last_use = position;
    load.gain += added.direct.busy - added.staged.busy;
    if (is_new && task.staging) {
      workload.leases.emplace_back(lease_of(plan.buffers[*task.staging])).load = added.load;
    }
  }
  for (const Buffer& buffer : plan.buffers) {
    if (!buffer.holds_weights && buffer.address && buffer.region() == sram_region(workload.memory)) {
      workload.leases.push_back(lease_of(buffer));
    }
  }
  std::ranges::stable_sort(workload.leases, {}, &Lease::first);
  return workload;
}

// Room beyond that for all the weights at once is of no use, and a load that was put there would waste it.
std::int64_t capacity_for(const Workload& workload, std::int64_t taken, std::int64_t budget) {
  std::int64_t useful = taken;
  for (const Load& load : workload.loads) {
    useful += load.weights->bytes();
  }
  return std::clamp(budget, taken, useful);
}

// Changes one choice of policy at a time, and keeps each change that helps.
std::pair<LoadPolicy, Loading> fastest_loading(const Workload& workload, std::int64_t capacity) {
  LoadPolicy policy{capacity};
  Loading best = load_early(workload, policy);
  for (bool LoadPolicy::* choice :
       {&LoadPolicy::loads_all, &LoadPolicy::loads_late, &LoadPolicy::fills_from_top, &LoadPolicy::loads_all}) {
    LoadPolicy other = policy;
    other.*choice = !(other.*choice);
    if (Loading trial = load_early(workload, other); worthwhile * trial.cycles < best.cycles) {
      best = std::move(trial);
      policy = other;
    }
  }
  return {policy, std::move(best)};
}

// Gives back as much of the SRAM above `taken` as it can.
Loading best_loading(const Workload& workload, std::int64_t taken, std::int64_t capacity) {
  auto [policy, best] = fastest_loading(workload, capacity);
  const std::int64_t fewest = best.cycles;
  for (const std::int64_t eighths : {0, 1, 2, 4, 6}) {
    policy.capacity = taken + (capacity - taken) * eighths / 8;
    if (policy.capacity == capacity) {
      break;
    }
    if (Loading trial = load_early(workload, policy); trial.cycles <= worthwhile * fewest) {
      return trial;
    }
  }
  return best;
}

// Replaces the buffers that the schedule set aside, which are the plan's last, with those of the loading.
void apply(Plan& plan, const Workload& workload, const Loading& loading) {
  std::erase_if(plan.buffers, [](const Buffer& buffer) { return buffer.holds_weights; });
  std::vector<std::optional<std::size_t>> buffers(workload.loads.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (loading.addresses[i]) {
      buffers[i] = plan.buffers.size();
      plan.buffers.push_back({.owner = plan.tasks[workload.loads[i].first_use].operation->input(1),
                              .size = workload.loads[i].weights->bytes(),
                              .address = loading.addresses[i],
                              .holds_weights = true,
                              .is_fast = workload.memory.dedicated_sram()});
    }
  }
  const std::vector<Task> tasks = std::exchange(plan.tasks, {});
  auto transfer = loading.transfers.begin();
  for (std::size_t position = 0; position < tasks.size(); ++position) {
    for (; transfer != loading.transfers.end() && transfer->before == position; ++transfer) {
      const Task& user = tasks[workload.loads[transfer->load].first_use];
      plan.tasks.push_back({.kind = Task::Kind::load_weights,
                            .operation = user.operation,
                            .weights = user.weights,
                            .staging = buffers[transfer->load],
                            .piece = transfer->piece,
                            .runs_ahead = transfer->runs_ahead});
      if (transfer->piece.address == 0 && user.first_channel == 0) {
        plan.decisions[user.operation->id].push_back(fmt::format(
            "has its weights copied to SRAM{}", transfer->runs_ahead ? ", under the kernels before it" : " first"));
      }
    }
    const std::optional<std::size_t> load = workload.tasks[position].load;
    plan.tasks.emplace_back(tasks[position]).staging = load ? buffers[*load] : std::nullopt;
  }
}

Step run(const Step& step, const PassContext& context, Record& record) {
  Plan plan = *step.plan;
  const Workload workload = take_out_loads(plan, step.module.main(), context.memory);
  std::int64_t& sram = sram_bytes(plan, context.memory);
  apply(plan, workload, best_loading(workload, sram, capacity_for(workload, sram, plan.sram_budget)));

  find_lifetimes(plan, step.module.main());
  sram = 0;
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.address && buffer.region() == sram_region(workload.memory)) {
      sram = std::max(sram, round_up(*buffer.address + buffer.size, 16));
    }
  }
  if (const std::int64_t count = std::ranges::count(plan.tasks, true, &Task::runs_ahead); count > 0) {
    record.outcome = count_of(count, "early load");
  }
  return {step.module, std::make_shared<const Plan>(std::move(plan))};
}

}  // namespace

std::int64_t cycles_with_prefetching(Plan plan, const Graph& graph, const ethosu::MemorySystem& memory) {
  const std::int64_t taken = sram_bytes(plan, memory);
  const Workload workload = take_out_loads(plan, graph, memory);
  return fastest_loading(workload, capacity_for(workload, taken, plan.sram_budget)).second.cycles;
}

Pass prefetch() {
  return {.name = "prefetch",
          .summary = "Loads weights under earlier kernels, into whatever SRAM is free then",
          .run = run};
}

}  // namespace npuscope::backend
