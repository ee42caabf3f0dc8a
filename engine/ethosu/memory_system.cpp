#include "ethosu/memory_system.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "ethosu/config_file.h"
#include "ethosu/job.h"

namespace npuscope::ethosu {
namespace {

constexpr std::array<std::string_view, 4> kind_names{"Sram", "Dram", "OnChipFlash", "OffChipFlash"};
constexpr std::array<std::string_view, 6> port_keys{"clock_scale",   "burst_length", "read_latency",
                                                    "write_latency", "max_reads",    "max_writes"};

struct StandardSystem {
  std::string_view name;
  double core_clock;
  int sram_in_flight;
  Port second;
};

constexpr Port flash(double clock_scale) { return {MemoryKind::off_chip_flash, clock_scale, 128, 64, 0, 2, 0}; }
constexpr Port dram(double clock_scale, int reads) {
  return {MemoryKind::dram, clock_scale, 128, 500, 250, reads, reads / 2};
}

// Arm's reference systems. Each product's default comes first.
constexpr std::array<StandardSystem, 6> standard_systems{{
    {"Ethos_U55_High_End_Embedded", 500e6, 4, flash(0.125)},
    {"Ethos_U55_Deep_Embedded", 200e6, 8, flash(0.0625)},
    {"Ethos_U65_Client_Server", 1e9, 16, dram(0.75, 24)},
    {"Ethos_U65_High_End", 1e9, 16, dram(0.234375, 24)},
    {"Ethos_U65_Mid_End", 500e6, 8, dram(0.46875, 12)},
    {"Ethos_U65_Embedded", 500e6, 8, flash(0.0625)},
}};

void add_port(ConfigSection& section, int number, const Port& port) {
  section[fmt::format("axi{}_port", number)].text = name_of(port.kind);
  const std::array<double, 6> values{port.clock_scale,         1.0 * port.burst_length, 1.0 * port.read_latency,
                                     1.0 * port.write_latency, 1.0 * port.max_reads,    1.0 * port.max_writes};
  for (std::size_t i = 0; i < values.size(); ++i) {
    section[lower_case(fmt::format("{}_{}", name_of(port.kind), port_keys[i]))].text = fmt::format("{}", values[i]);
  }
}

ConfigSections built_in_sections() {
  ConfigSections sections;
  for (const StandardSystem& system : standard_systems) {
    ConfigSection& section = sections[fmt::format("{}{}", system_prefix, system.name)];
    section["core_clock"].text = fmt::format("{}", system.core_clock);
    add_port(section, 0, {MemoryKind::sram, 1, 32, 32, 32, system.sram_in_flight, system.sram_in_flight});
    add_port(section, 1, system.second);
  }
  const auto add_mode = [&](std::string_view name, const char* constants, const char* arena) -> ConfigSection& {
    return sections[fmt::format("{}{}", mode_prefix, name)] = {
               {"const_mem_area", {constants}}, {"arena_mem_area", {arena}}, {"cache_mem_area", {"Axi0"}}};
  };
  add_mode("Sram_Only", "Axi0", "Axi0");
  add_mode("Shared_Sram", "Axi1", "Axi0");
  add_mode("Dedicated_Sram", "Axi1", "Axi1");
  for (const int kib : {256, 384, 512}) {
    add_mode(fmt::format("Dedicated_Sram_{}KB", kib), "Axi1", "Axi1")["arena_cache_size"].text =
        std::to_string(kib * 1024);
  }
  return sections;
}

// One section, with what it inherits. It notes which keys are asked for, so that the rest can be reported.
class Settings {
 public:
  Settings(const ConfigSections& sections, std::string_view prefix, const std::string& name)
      : title_(fmt::format("[{}{}]", prefix, abbreviated(name))) {
    const std::string title = std::string(prefix) + name;
    if (titles_like(sections, title).empty()) {
      std::vector<std::string> known;
      for (const auto& [other, section] : sections) {
        if (lower_case(other).starts_with(lower_case(prefix))) {
          known.push_back(abbreviated(other.substr(prefix.size())));
        }
      }
      throw InputError(fmt::format("there is no section {}", title_),
                       fmt::format("Choose one of {}, or give the file that has it.", fmt::join(known, ", ")));
    }
    unread_ = with_inherited(sections, title);
  }

  std::optional<ConfigValue> take(std::string_view key) {
    auto node = unread_.extract(lower_case(key));
    return node ? std::optional(std::move(node.mapped())) : std::nullopt;
  }

  template <class Number>
  std::optional<Number> number(std::string_view key, Number lowest, Number highest) {
    const std::optional<ConfigValue> value = take(key);
    if (!value) {
      return std::nullopt;
    }
    constexpr bool is_whole = std::is_integral_v<Number>;
    const std::optional<double> number = number_in(value->text);
    if (may_be_thousands(value->text) && (is_whole || !number)) {
      throw InputError(
          fmt::format("{}, which reads as a fraction or as thousands", quote(key, *value)),
          is_whole ? "Write only its digits." : "Write a fraction with a point, and thousands with no mark.");
    }
    if (!number || !(*number >= lowest && *number <= highest) || (is_whole && *number != std::floor(*number))) {
      throw InputError(fmt::format("{}, but must be a {}number from {} to {}", quote(key, *value),
                                   is_whole ? "whole " : "", lowest, highest),
                       "Write it with no unit, and with no mark between thousands.");
    }
    return static_cast<Number>(*number);
  }

  // An omitted key means the first name.
  int choice(std::string_view key, std::span<const std::string_view> names) {
    const ConfigValue value = take(key).value_or(ConfigValue{std::string(names[0])});
    const auto found = std::ranges::find(names, lower_case(value.text), lower_case);
    require(found != names.end(), "{}, but must be one of {}", quote(key, value),
            fmt::format("{}", fmt::join(names, ", ")));
    return static_cast<int>(found - names.begin());
  }

  void warn_of_unread(std::vector<std::string>& warnings) const {
    for (const auto& [key, value] : unread_) {
      warnings.push_back(fmt::format("{}: the key '{}' is not known, and has no effect", title_, abbreviated(key)));
    }
  }

 private:
  [[nodiscard]] std::string quote(std::string_view key, const ConfigValue& value) const {
    return fmt::format("{}: {}: {} is '{}'", value.place, title_, key, abbreviated(value.text));
  }

  std::string title_;
  ConfigSection unread_;
};

Port read_port(Settings& settings, MemoryKind kind) {
  const auto key = [&](std::string_view suffix) { return fmt::format("{}_{}", name_of(kind), suffix); };
  const auto count = [&](std::string_view suffix, int lowest) {
    return settings.number(key(suffix), lowest, 1'000'000).value_or(lowest);
  };
  settings.take(key("ports_used"));  // Only the Ethos-U85 has several.
  return {.kind = kind,
          .clock_scale = settings.number(key("clock_scale"), 1e-6, 1e3).value_or(1),
          .burst_length = count("burst_length", 1),
          .read_latency = count("read_latency", 0),
          .write_latency = count("write_latency", 0),
          .max_reads = count("max_reads", 0),
          .max_writes = count("max_writes", 0)};
}

}  // namespace

ConfigSections read_sections(const std::vector<std::string>& config_files) {
  ConfigSections sections;
  for (const std::string& file : config_files) {
    if (file != built_in_config) {
      add_sections(sections, file);
    }
  }
  ConfigSections built_in = built_in_sections();
  std::erase_if(built_in, [&](const auto& section) { return !titles_like(sections, section.first).empty(); });
  sections.merge(built_in);
  return sections;
}

std::string_view name_of(MemoryKind kind) { return kind_names.at(static_cast<int>(kind)); }

const Port& MemorySystem::port_of(int region) const {
  if (region == constants_region) {
    return constants;
  }
  return region == fast_region ? cache : arena;
}

MemorySystem load_memory_system(const Accelerator& accelerator, const std::vector<std::string>& config_files,
                                const std::string& system_config, const std::string& memory_mode,
                                std::vector<std::string>& warnings) {
  const ConfigSections sections = read_sections(config_files);
  MemorySystem result{.system_config = system_config.empty() ? built_in_system_configs(accelerator)[0] : system_config,
                      .memory_mode = memory_mode.empty() ? built_in_memory_modes(accelerator)[0] : memory_mode};

  Settings system(sections, system_prefix, result.system_config);
  const std::optional<double> clock = system.number("core_clock", 1.0, 1e12);
  result.core_clock = clock.value_or(1);
  if (!clock) {
    warnings.push_back(fmt::format("[{}{}]: there is no core_clock, so times are for a clock of 1 Hz", system_prefix,
                                   abbreviated(result.system_config)));
  }
  std::array<Port, kind_names.size()> memories;
  for (std::size_t kind = 0; kind < memories.size(); ++kind) {
    memories[kind] = read_port(system, static_cast<MemoryKind>(kind));
  }
  const std::array ports{memories[system.choice("axi0_port", kind_names)],
                         memories[system.choice("axi1_port", kind_names)]};
  system.warn_of_unread(warnings);

  Settings mode(sections, mode_prefix, result.memory_mode);
  constexpr std::array<std::string_view, 2> port_names{"Axi0", "Axi1"};
  result.constants = ports[mode.choice("const_mem_area", port_names)];
  result.arena = ports[mode.choice("arena_mem_area", port_names)];
  result.cache = ports[mode.choice("cache_mem_area", port_names)];
  result.arena_cache_size =
      mode.number("arena_cache_size", std::int64_t{0}, std::int64_t{1} << accelerator.address_bits());
  mode.warn_of_unread(warnings);

  const auto require_kind = [&](bool fits, std::string_view what, const Port& port) {
    require(fits, "memory mode '{}' puts the {} in the {} of '{}', where it cannot be", abbreviated(result.memory_mode),
            what, name_of(port.kind), abbreviated(result.system_config));
  };
  require_kind(result.arena.kind <= MemoryKind::dram, "arena", result.arena);
  require_kind(result.cache.kind == MemoryKind::sram, "cache", result.cache);
  return result;
}

std::vector<std::string> built_in_system_configs(const Accelerator& accelerator) {
  std::vector<std::string> names;
  for (const StandardSystem& system : standard_systems) {
    if (system.name.starts_with(accelerator.is_u65 ? "Ethos_U65" : "Ethos_U55")) {
      names.emplace_back(system.name);
    }
  }
  return names;
}

std::vector<std::string> built_in_memory_modes(const Accelerator& accelerator) {
  if (!accelerator.is_u65) {
    return {"Shared_Sram", "Sram_Only"};
  }
  return {"Dedicated_Sram_384KB", "Dedicated_Sram_256KB", "Dedicated_Sram_512KB",
          "Dedicated_Sram",       "Shared_Sram",          "Sram_Only"};
}

}  // namespace npuscope::ethosu
