#include "common/target_flags.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "analysis/parse_size.h"
#include "base/text.h"

namespace npuscope {

CLI::Option* add_size_flag(CLI::App& app, const std::string& name, const std::function<void(std::int64_t)>& take,
                           const std::string& help) {
  const auto parse = [name, take](const std::string& text) {
    const std::optional<std::int64_t> bytes = parse_size(text);
    if (!bytes || *bytes > std::int64_t{1} << 40) {
      throw CLI::ValidationError(name,
                                 fmt::format("'{}' is not a size such as 4096, 0x1000 or 384K", abbreviated(text)));
    }
    take(*bytes);
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name("BYTES");
}

void add_target_flags(CLI::App& app, Options& options) {
  const std::string group = "Target";
  const auto add = [&](const std::string& name, auto& value, const std::string& kind, const std::string& help) {
    return app.add_option(name, value, help)->type_name(kind)->allow_extra_args(false)->group(group);
  };
  add("--accelerator-config", options.accelerator, "NAME",
      "ethos-u55-32, -64, -128 or -256 (the default), or ethos-u65-256 or -512");
  add("--config", options.config_files, "FILE", "A Vela configuration file; Arm/vela.ini is built in");
  add("--system-config", options.system_config, "NAME", "A System_Config section, such as Ethos_U55_High_End_Embedded");
  add("--memory-mode", options.memory_mode, "NAME", "A Memory_Mode section, such as Shared_Sram");
  app.add_option_function<std::string>(
         "--optimise",
         [&](const std::string& goal) {
           options.optimise = goal == "Size" ? Options::Goal::size : Options::Goal::performance;
         },
         "Performance (the default): the fastest schedule that fits. Size: the least SRAM")
      ->check(CLI::IsMember({"Performance", "Size"}))
      ->type_name("GOAL")
      ->group(group);
  const auto add_size = [&](const std::string& name, auto& value, const std::string& help) {
    add_size_flag(app, name, [&value](std::int64_t bytes) { value = bytes; }, help)->group(group);
  };
  add_size("--arena-cache-size", options.arena_cache_size,
           "The SRAM to schedule for, in place of the memory mode's. An arena past it gives a warning");
  add_size("--max-sram", options.max_sram, "A hard budget: schedule to fit this much SRAM, or export nothing");
  add("--ignore-ops", options.ignore_ops, "OP,...",
      "TFLite operators to keep on the CPU: a kind, such as SOFTMAX, or one, such as '#12'")
      ->delimiter(',');
  add_size("--cpu-tensor-alignment", options.cpu_tensor_alignment, "Alignment of tensors in the arena (16)");
  app.add_flag("--force-symmetric-int-weights", options.force_symmetric_int_weights,
               "Take int8 weights' zero points to be 0 without a warning")
      ->group(group);
  app.add_option_function<std::string>(
         "--target",
         [&](const std::string& target) {
           options.target = target == "tosa" ? Options::Target::tosa : Options::Target::ethos_u;
         },
         "Compile for an NPU (the default), or legalise to TOSA")
      ->check(CLI::IsMember({"ethos-u", "tosa"}))
      ->type_name("NAME")
      ->group(group);
  app.add_flag("--exact", options.exact, "Keep on the CPU whatever the NPU would not compute exactly")->group(group);
  app.add_flag("--strip-float-io", options.strip_float_io,
               "Take and give the quantised tensors inside float inputs and outputs")
      ->group(group);
  add("--disable-pass", options.disabled_passes, "PASS", "Switch a pass off");
  add("--plugin", options.plugins, "PATH", "Load a shared library of passes or custom operators, and run its code");
}

}  // namespace npuscope
