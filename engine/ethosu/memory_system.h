#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ethosu/accelerator.h"

// The chip around the NPU, as Vela's configuration files describe it.
namespace npuscope::ethosu {

enum class MemoryKind : std::uint8_t { sram, dram, on_chip_flash, off_chip_flash };

// As configuration files spell it: "Sram", "OffChipFlash".
std::string_view name_of(MemoryKind kind);

// The memory behind one of the NPU's two bus ports. Latencies are in NPU cycles.
struct Port {
  MemoryKind kind = MemoryKind::sram;
  double clock_scale = 1;
  int burst_length = 1;
  int read_latency = 0;
  int write_latency = 0;
  int max_reads = 0;  // bursts in flight; 0 where the file sets no limit
  int max_writes = 0;
  bool operator==(const Port&) const = default;
};

struct MemorySystem {
  std::string system_config;
  std::string memory_mode;
  double core_clock = 1;  // in hertz
  Port constants;
  Port arena;
  Port cache;
  std::optional<std::int64_t> arena_cache_size;

  // True if the arena is in slow memory, and region 2 is an SRAM of its own.
  [[nodiscard]] bool dedicated_sram() const { return arena.kind != cache.kind; }
  [[nodiscard]] const Port& port_of(int region) const;
  bool operator==(const MemorySystem&) const = default;
};

// An empty name means Vela's default for the accelerator. Arm's standard sections are always known, and the file
// name "Arm/vela.ini" means them. A file's section replaces a built-in one of the same name.
MemorySystem load_memory_system(const Accelerator& accelerator, const std::vector<std::string>& config_files,
                                const std::string& system_config, const std::string& memory_mode,
                                std::vector<std::string>& warnings);

// The default comes first.
std::vector<std::string> built_in_system_configs(const Accelerator& accelerator);
std::vector<std::string> built_in_memory_modes(const Accelerator& accelerator);

}  // namespace npuscope::ethosu
