#include "analysis/vela_summary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "analysis/streams.h"
#include "analysis/summary.h"
#include "base/spelling.h"
#include "base/text.h"
#include "ethosu/config_file.h"
#include "ethosu/work.h"

namespace npuscope {
namespace {

using ethosu::MemoryKind;

// By MemoryKind.
constexpr std::array<std::string_view, 4> area_keys{"sram", "dram", "on_chip_flash", "off_chip_flash"};
constexpr std::array<std::string_view, 4> area_names{"SRAM", "DRAM", "On-chip Flash", "Off-chip Flash"};

std::size_t index_of(MemoryKind kind) { return static_cast<std::size_t>(kind); }

// One row under its header, as Python's csv module writes them.
class Table {
 public:
  void text(std::string column, std::string_view value) {
    std::string cell;
    for (const char c : printable(value)) {
      // A spreadsheet would run it as a formula. In some countries, a semicolon starts a cell whatever the quotes.
      if ((cell.empty() || cell.back() == ';') && std::string_view("=+-@ \"").find(c) != std::string_view::npos) {
        cell += '\'';
      }
      cell.append(c == '"' ? 2 : 1, c);
    }
    if (cell.find_first_of(",;\"") != std::string::npos) {
      cell = '"' + cell + '"';
    }
    add(std::move(column), std::move(cell));
  }
  void real(std::string column, double value) {
    const std::string cell = fmt::format("{}", value);
    add(std::move(column), cell.find_first_of(".en") == std::string::npos ? cell + ".0" : cell);
  }
  void whole(std::string column, double value) { add(std::move(column), fmt::format("{:.0f}", value)); }

  [[nodiscard]] std::string csv() const {
    return fmt::format("{}\r\n{}\r\n", fmt::join(columns_, ","), fmt::join(cells_, ","));
  }

 private:
  void add(std::string column, std::string cell) {
    columns_.push_back(std::move(column));
    cells_.push_back(std::move(cell));
  }

  std::vector<std::string> columns_;
  std::vector<std::string> cells_;
};

// What the streams ask of the NPU and of each memory, by the cost model's own count.
class Usage {
 public:
  struct Memory {
    double maps_read = 0;
    double maps_written = 0;
    double weights_read = 0;
    double weights_written = 0;
    double other = 0;  // scale records that a kernel reads, and tables
    double cycles = 0;

    [[nodiscard]] double total() const { return maps_read + maps_written + weights_read + weights_written + other; }
  };

  Usage(const Module& compiled, const ethosu::Accelerator& accelerator, const ethosu::MemorySystem& memory)
      : accelerator_(accelerator), system_(memory) {
    for (const EmbeddedStream& embedded : streams_of(compiled)) {
      for (const ethosu::Job& job : embedded.stream.jobs) {
        std::visit([&](const auto& each) { add(each); }, job);
      }
    }
  }

  std::array<Memory, area_keys.size()> memories;
  double npu_cycles = 0;

 private:
  void move(int region, double Memory::* purpose, ethosu::Traffic traffic) {
    const ethosu::Port& port = system_.port_of(region);
    Memory& memory = memories[index_of(port.kind)];
    memory.*purpose += traffic.bytes;
    memory.cycles +=
        std::max(traffic.bytes, traffic.runs * port.burst_length) / (accelerator_.bus_bytes() * port.clock_scale);
  }

  void add(const ethosu::Kernel& kernel) {
    const ethosu::Work work = ethosu::work_of(accelerator_, kernel);
    npu_cycles += std::max(work.mac_cycles, work.output_cycles);
    move(kernel.input.region, &Memory::maps_read, work.input);
    if (kernel.input2) {
      move(kernel.input2->map.region, &Memory::maps_read, work.input2);
    }
    move(kernel.output.region, &Memory::maps_written, work.output);
    for (const auto& [streams, purpose] :
         {std::pair(kernel.weights, &Memory::weights_read), std::pair(kernel.scales, &Memory::other)}) {
      move(streams.region, purpose, {work.weight_passes * (streams.cores[0].length + streams.cores[1].length), 0});
    }
  }

  void add(const ethosu::Dma& dma) {
    const ethosu::Traffic traffic{static_cast<double>(dma.length), 1};
    move(dma.source_region, dma.target_region ? &Memory::weights_read : &Memory::other, traffic);
    if (dma.target_region) {
      move(*dma.target_region, &Memory::weights_written, traffic);
    }
  }

  void add(const ethosu::Wait& /*wait*/) {}

  const ethosu::Accelerator& accelerator_;
  const ethosu::MemorySystem& system_;
};

// Vela keeps constants that lie in SRAM apart, as an on-chip flash of the same speed.
MemoryKind constants_area(const ethosu::MemorySystem& memory) {
  return memory.constants.kind == MemoryKind::sram ? MemoryKind::on_chip_flash : memory.constants.kind;
}

// In GiB a second. A memory on neither port has the speed of the bus.
double bandwidth_of(MemoryKind kind, const ethosu::ConfigSection& system, const ethosu::Accelerator& accelerator,
                    const ethosu::MemorySystem& memory) {
  const bool is_alias = kind == constants_area(memory);
  const std::string name = lower_case(name_of(is_alias ? memory.constants.kind : kind));
  const auto setting = [&](const std::string& key, const char* otherwise) {
    const auto found = system.find(key);
    return found == system.end() ? otherwise : lower_case(found->second.text);
  };
  const bool has_port = setting("axi0_port", "sram") == name || setting("axi1_port", "sram") == name;
  const auto factor = [&](const char* suffix) {
    return has_port ? number_in(setting(name + suffix, "1")).value_or(1) : 1;
  };
  return accelerator.bus_bytes() * std::max(factor("_ports_used"), 1.0) * factor("_clock_scale") * memory.core_clock /
         (1 << 30);
}

void add_target(Table& table, const ethosu::Accelerator& accelerator, const ethosu::MemorySystem& memory,
                const std::vector<std::string>& config_files) {
  table.text("accelerator_configuration", fmt::format("Ethos_U{}5_{}", accelerator.is_u65 ? 6 : 5, accelerator.macs));
  table.text("system_config", memory.system_config);
  table.text("memory_mode", memory.memory_mode);
  table.real("core_clock", memory.core_clock);
  table.real("arena_cache_size",
             memory.arena_cache_size.value_or(std::int64_t{1} << accelerator.address_bits()) / 1024.0);
  const ethosu::ConfigSection system = ethosu::with_inherited(
      ethosu::read_sections(config_files), std::string(ethosu::system_prefix) + memory.system_config);
  for (std::size_t area = 0; area < area_keys.size(); ++area) {
    table.real(fmt::format("{}_bandwidth", area_keys[area]),
               bandwidth_of(static_cast<MemoryKind>(area), system, accelerator, memory));
  }
  table.text("weights_storage_area", area_names[index_of(constants_area(memory))]);
  table.text("feature_map_storage_area", area_names[index_of(memory.arena.kind)]);
}

// The operations that run, and then the same with each cascade counted once.
void add_passes(Table& table, const Plan& plan) {
  std::map<int, std::size_t> last_tasks;
  const auto does_work = [&](std::size_t task) { return plan.tasks[task].kind <= Task::Kind::kernel; };
  for (std::size_t task = 0; task < plan.tasks.size(); ++task) {
    if (does_work(task)) {
      last_tasks[plan.tasks[task].operation->id] = task;
    }
  }
  int groups = 0;
  for (std::size_t task = 0, end = 0; task < plan.tasks.size(); ++task) {
    if (does_work(task)) {
      end = std::max(end, last_tasks[plan.tasks[task].operation->id]);
      groups += task == end ? 1 : 0;
    }
  }
  table.whole("passes_before_fusing", static_cast<double>(last_tasks.size()));
  table.whole("passes_after_fusing", groups);
}

void add_memory_used(Table& table, const ProgramSummary& summary, const ethosu::MemorySystem& memory) {
  std::array<std::int64_t, area_keys.size()> used{summary.sram_bytes};
  used[index_of(memory.arena.kind)] += memory.dedicated_sram() ? summary.arena_bytes : 0;
  used[index_of(constants_area(memory))] += summary.flash_bytes;
  for (std::size_t area = 0; area < used.size(); ++area) {
    table.real(fmt::format("{}_memory_used", area_keys[area]), used[area] / 1024.0);
  }
}

struct Weights {
  double original_bytes = 0;
  double encoded_bytes = 0;
  double macs = 0;
};

// Products are counted in the source, since a lowering may add zeros to a filter.
Weights weights_of(const Plan& plan, const Graph& source) {
  Weights weights;
  std::set<const ethosu::EncodedWeights*> encoded;
  std::set<std::size_t> contents;  // equal ones are stored once
  std::set<int> origins;
  for (const Task& task : plan.tasks) {
    if (task.weights) {
      if (encoded.insert(task.weights.get()).second &&
          contents.insert(std::hash<std::string_view>()(text_of(task.weights->joined()))).second) {
        weights.encoded_bytes += task.weights->bytes();
      }
      origins.insert(task.operation->origins.begin(), task.operation->origins.end());
    }
  }
  std::set<int> counted;
  for (const OperationRef& operation : source.operations) {
    if (!origins.contains(operation->id) || operation->op.traits().elementwise) {
      continue;
    }
    for (const TensorRef& input : operation->inputs) {
      if (input && input->constant && input->rank() > 1 && size_of(input->element()) == 1) {
        const Tensor& output = *operation->output();
        weights.original_bytes += counted.insert(input->id).second ? input->size() : 0;
        weights.macs += 1.0 * input->size() * output.size() / (output.rank() == 0 ? 1 : output.shape().back());
      }
    }
  }
  return weights;
}

void add_usage(Table& table, const Usage& usage, double macs, double inferences_per_second) {
  for (std::size_t area = 0; area < area_keys.size(); ++area) {
    const Usage::Memory& memory = usage.memories[area];
    for (const auto& [column, bytes] :
         {std::pair("feature_map_read", memory.maps_read), std::pair("feature_map_write", memory.maps_written),
          std::pair("weight_read", memory.weights_read), std::pair("weight_write", memory.weights_written),
          std::pair("total", memory.total())}) {
      table.whole(fmt::format("{}_{}_bytes", area_keys[area], column), bytes);
    }
  }
  table.whole("nn_macs", macs);
  table.real("nn_tops", macs * 2 * inferences_per_second / 1e12);
  table.whole("cycles_npu", usage.npu_cycles);
  for (std::size_t area = 0; area < area_keys.size(); ++area) {
    table.whole(fmt::format("cycles_{}_access", area_keys[area]), usage.memories[area].cycles);
  }
}

}  // namespace

std::string vela_summary_csv(const std::string& network, std::span<const Stage> stages,
                             const ethosu::MemorySystem& memory, const std::vector<std::string>& config_files) {
  const Plan& plan = *stages.back().step.plan;
  const Program& program = *stages.back().step.program;
  const ProgramSummary summary = summarize(program, memory);
  const double seconds = static_cast<double>(summary.cycles) / memory.core_clock;
  const double inferences_per_second = seconds > 0 ? 1 / seconds : std::nan("");

  Table table;
  table.text("experiment", "default");
  table.text("network", network);
  add_target(table, *plan.accelerator, memory, config_files);
  table.real("inferences_per_second", inferences_per_second);
  table.whole("batch_size", 1);
  table.real("inference_time", seconds);
  add_passes(table, plan);
  add_memory_used(table, summary, memory);
  const Weights weights = weights_of(plan, stages.front().step.module.main());
  table.whole("total_original_weights", weights.original_bytes);
  table.whole("total_npu_encoded_weights", weights.encoded_bytes);
  add_usage(table, Usage(program.module, *plan.accelerator, memory), weights.macs, inferences_per_second);
  table.whole("cycles_total", static_cast<double>(summary.cycles));
  return table.csv();
}

}  // namespace npuscope
