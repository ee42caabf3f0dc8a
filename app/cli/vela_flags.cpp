#include "cli/vela_flags.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <ranges>

#include "base/error.h"
#include "base/parallel.h"
#include "base/spelling.h"
#include "base/text.h"
#include "ethosu/accelerator.h"
#include "formats/tflite/builtins.h"

namespace npuscope::cli {
namespace {

using enum VelaFlag::Status;
using Text = const std::string&;

constexpr int builtin_codes = 256;  // more than TFLite has

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) {
    parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

// Python's numbers may have spaces round them, a plus sign, and underscores between their digits.
template <class Number>
std::optional<Number> parsed(std::string_view given) {
  std::string text(trimmed(given));
  text.erase(0, text.starts_with('+') ? 1 : 0);
  if (!text.starts_with('_') && !text.ends_with('_')) {
    std::erase(text, '_');
  }
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::int64_t whole(Text text, std::int64_t lowest = 0, std::int64_t highest = std::int64_t{1} << 40) {
  const std::optional<std::int64_t> number = parsed<std::int64_t>(text);
  require(number && *number >= lowest && *number <= highest, "'{}' is not a whole number from {} to {}",
          abbreviated(text), lowest, highest);
  return *number;
}

void check_count(VelaRequest& /*request*/, Text text) { whole(text); }

std::string section_name(Text name) {
  require(!name.empty(), "the name is empty");
  return name == "internal-default" ? "" : name;
}

// Vela takes ARGMAX for ARG_MAX, so underscores do not count.
void ignore_operators(VelaRequest& request, Text list) {
  const auto letters = [](std::string_view name) {
    std::string text = lower_case(name);
    std::erase(text, '_');
    return text;
  };
  for (std::string& name : split(list, ',')) {
    for (int code = 0; code < builtin_codes; ++code) {
      if (const std::string builtin = tflite::builtin_name(code); letters(builtin) == letters(name)) {
        name = builtin;
      }
    }
    if (!name.empty()) {
      request.arguments.options.ignore_ops.push_back(name);
    }
  }
}

void choose_accelerator(VelaRequest& request, Text name) {
  require(!name.starts_with("ethos-u85"), "the Ethos-U85 is not supported");
  request.arguments.options.accelerator = ethosu::accelerator_named(name).name;
}

void set_softmax_range(VelaRequest& request, Text text) {
  const std::optional<double> range = parsed<double>(text);
  require(range.has_value(), "'{}' is not a number", abbreviated(text));
  request.softmax_range = *range;
}

constexpr std::string_view log = "Vela's logs are not written; `npuscope-cli print --after PASS` shows any step";
constexpr std::string_view costs = "Vela's logs and NAME_per-layer.csv are not written; see `npuscope-cli estimate`";
constexpr std::string_view commands = "Vela's logs are not written; see `npuscope-cli disassemble`";
constexpr std::string_view scheduler = "the scheduler here makes its own choices; see `npuscope-cli passes`";
constexpr std::string_view allocator = "there is one allocator here, which needs no tuning";
constexpr std::string_view core = "there is one compiler here";

constexpr auto flags = std::to_array<VelaFlag>({
    // clang-format off
    {"--help", "", works, "this text", [](VelaRequest& r, Text) { r.help = true; }},
    {"--version", "", works, "npuscope's version", [](VelaRequest& r, Text) { r.version = true; }},
    {"--supported-ops-report", "", works, "writes SUPPORTED_OPS.md in the current folder",
     [](VelaRequest& r, Text) { r.supported_ops_report = true; }},
    {"--list-config-files", "", works, "the built-in configuration files",
     [](VelaRequest& r, Text) { r.list_config_files = true; }},
    {"--list-configs", "FILE", works, "the sections of a configuration file",
     [](VelaRequest& r, Text file) { r.list_configs = file; }},
    {"--output-dir", "DIR", works, "where to write; 'output' by default",
     [](VelaRequest& r, Text folder) { r.arguments.output_dir = folder; }},
    {"--output-format", "tflite|raw", works, "NAME_vela.tflite or NAME_vela.npz",
     [](VelaRequest& r, Text format) { r.arguments.output_format = format; }},
    {"--accelerator-config", "NAME", works, "an Ethos-U55 or Ethos-U65; ethos-u55-256 by default", choose_accelerator},
    {"--config", "FILE", works, "a configuration file, or Arm/vela.ini",
     [](VelaRequest& r, Text file) { r.arguments.options.config_files.push_back(file); }},
    {"--system-config", "NAME", works, "a System_Config section",
     [](VelaRequest& r, Text name) { r.arguments.options.system_config = section_name(name); }},
    {"--memory-mode", "NAME", works, "a Memory_Mode section",
     [](VelaRequest& r, Text name) { r.arguments.options.memory_mode = section_name(name); }},
    {"--optimise", "Performance|Size", works, "the fastest schedule that fits, or the least SRAM",
     [](VelaRequest& r, Text goal) {
       r.arguments.options.optimise = goal == "Size" ? Options::Goal::size : Options::Goal::performance;
     }},
    {"--arena-cache-size", "BYTES", works, "the SRAM to schedule for",
     [](VelaRequest& r, Text bytes) { r.arguments.options.arena_cache_size = whole(bytes); }},
    {"--cpu-tensor-alignment", "BYTES", works, "of the tensors that the CPU sees",
     [](VelaRequest& r, Text bytes) { r.arguments.options.cpu_tensor_alignment = whole(bytes); }},
    {"--ignore-ops", "OP,...", works, "TFLite operators to keep on the CPU", ignore_operators},
    {"--force-symmetric-int-weights", "", works, "takes int8 weights' zero points to be 0 without a warning",
     [](VelaRequest& r, Text) { r.arguments.options.force_symmetric_int_weights = true; }},
    {"--show-cpu-operations", "", works, "lists where each operator runs",
     [](VelaRequest& r, Text) { r.show_cpu_operations = true; }},
    {"--cop-format", "COP1|COP2", works, "the driver payload",
     [](VelaRequest& r, Text format) { r.arguments.options.cop2_payload = format == "COP2"; }},
    {"--separate-io-regions", "", works, "inputs in region 3 and outputs in region 4; needs COP2",
     [](VelaRequest& r, Text) { r.arguments.options.separate_io_regions = true; }},

    {"--api-version", "", noted, "there is no Python API here", [](VelaRequest& r, Text) { r.api_version = true; }},
    {"--enable-debug-db", "", noted, "NAME_debug.xml is not written; see `npuscope-cli disassemble --source`"},
    {"--verbose-all", "", noted, costs},
    {"--verbose-cycle-estimate", "", noted, costs},
    {"--verbose-performance", "", noted, costs},
    {"--verbose-allocation", "", noted, log},
    {"--verbose-config", "", noted, log},
    {"--verbose-graph", "", noted, log},
    {"--verbose-operators", "", noted, log},
    {"--verbose-packing", "", noted, log},
    {"--verbose-progress", "", noted, log},
    {"--verbose-quantization", "", noted, log},
    {"--verbose-schedule", "", noted, log},
    {"--verbose-tensor-format", "", noted, log},
    {"--verbose-tensor-purpose", "", noted, log},
    {"--show-subgraph-io-summary", "", noted, log},
    {"--timing", "", noted, "the compiler is not timed"},
    {"--verbose-high-level-command-stream", "", noted, commands},
    {"--verbose-register-command-stream", "", noted, commands},
    {"--verbose-weights", "", noted, commands},
    {"--tensor-allocator", "LinearAlloc|Greedy|HillClimb", noted, allocator},
    {"--hillclimb-max-iterations", "N", noted, allocator, check_count},
    {"--recursion-limit", "N", noted, "it is a setting of Python's", check_count},
    {"--max-block-dependency", "0|1|2|3", noted, scheduler},
    {"--disable-buffering", "", noted, scheduler},
    {"--disable-cascading", "", noted, scheduler},
    {"--disable-chaining", "", noted, scheduler},
    {"--disable-fwd", "", noted, scheduler},
    {"--disable-ifm-reuse", "", noted, scheduler},
    {"--debug-force-legacy-core", "", noted, core, [](VelaRequest& r, Text) { r.legacy_core = true; }},
    {"--debug-force-regor", "", noted, core, [](VelaRequest& r, Text) { r.regor_core = true; }},

    {"--experimental-softmax-int16-neg-exp-range", "RANGE", refused, "only 10, TFLite's own range, is taken",
     set_softmax_range},

    {"--json", "", ours, "prints one JSON object", [](VelaRequest& r, Text) { r.arguments.json = true; }},
    {"--exact", "", ours, "keeps on the CPU whatever the NPU would not compute exactly",
     [](VelaRequest& r, Text) { r.arguments.options.exact = true; }},
    {"--max-sram", "BYTES", ours, "a hard budget: past it nothing is written",
     [](VelaRequest& r, Text bytes) { r.arguments.options.max_sram = whole(bytes); }},
    {"--max-flash", "BYTES", ours, "the same for flash",
     [](VelaRequest& r, Text bytes) { r.arguments.max_flash = whole(bytes); }},
    {"--strip-float-io", "", ours, "takes and gives the quantised tensors inside float inputs and outputs",
     [](VelaRequest& r, Text) { r.arguments.options.strip_float_io = true; }},
    {"--expose", "TENSOR", ours, "adds an inner tensor to the outputs",
     [](VelaRequest& r, Text tensor) { r.arguments.options.expose.push_back(tensor); }},
    {"--disable-pass", "PASS", ours, "switches a pass off",
     [](VelaRequest& r, Text pass) { r.arguments.options.disabled_passes.push_back(pass); }},
    {"--plugin", "PATH", ours, "loads a shared library of passes or custom operators, and runs its code",
     [](VelaRequest& r, Text path) { r.arguments.options.plugins.push_back(path); }},
    {"--threads", "N", ours, "the most threads to use",
     [](VelaRequest&, Text count) { limit_threads(static_cast<int>(whole(count, 1, 1024))); }},
    // clang-format on
});

bool is_flag(Text word) {
  const bool has_space = word.substr(0, word.find('=')).find(' ') != std::string::npos;
  return word.size() > 1 && word.front() == '-' && !has_space && !parsed<double>(word);
}

const VelaFlag& flag_named(std::string_view name) {
  std::vector<std::string_view> longer;
  const VelaFlag* found = nullptr;
  for (const VelaFlag& flag : flags) {
    if (flag.name == (name == "-h" ? "--help" : name)) {
      return flag;
    }
    if (flag.status != ours && name.starts_with("--") && flag.name.starts_with(name)) {
      longer.push_back(flag.name);
      found = &flag;
    }
  }
  if (found == nullptr) {
    throw InputError(fmt::format("there is no flag {}", abbreviated(name)),
                     "`npuscope-cli --help` lists the commands, and `npuscope-cli MODEL --help` Vela's flags.");
  }
  require(longer.size() == 1, "{} could be any of {}", name, fmt::format("{}", fmt::join(longer, ", ")));
  return *found;
}

void apply_flag(const VelaFlag& flag, Text value, VelaRequest& request) {
  const std::vector<std::string> choices = split(flag.value, '|');
  require(choices.size() < 2 || std::ranges::count(choices, value) > 0, "'{}' is not one of {}", abbreviated(value),
          fmt::format("{}", fmt::join(choices, ", ")));
  if (flag.apply != nullptr) {
    flag.apply(request, value);
  }
  if (flag.status == noted) {
    request.notes.push_back(fmt::format("{} has no effect: {}", flag.name, flag.text));
  }
}

}  // namespace

std::span<const VelaFlag> vela_flags() { return flags; }

VelaRequest read_vela_flags(const std::vector<std::string>& words) {
  VelaRequest request;
  bool flags_ended = false;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--" && !flags_ended) {
      flags_ended = true;
      continue;
    }
    if (flags_ended || !is_flag(*word)) {
      if (!request.arguments.file.empty()) {
        throw InputError(fmt::format("'{}' is not expected after the model, '{}'", abbreviated(*word),
                                     abbreviated(request.arguments.file)),
                         "Give one model. A command, such as `info`, comes before every flag.");
      }
      request.arguments.file = *word;
      continue;
    }
    const std::size_t equals = word->find('=');
    const VelaFlag& flag = flag_named(word->substr(0, equals));
    at(flag.name, [&] {
      std::string value;
      if (equals != std::string::npos) {
        require(!flag.value.empty(), "it takes no value");
        value = word->substr(equals + 1);
      } else if (!flag.value.empty()) {
        ++word;
        require(word != words.end() && !is_flag(*word), "it needs a value: {}", flag.value);
        value = *word;
      }
      apply_flag(flag, value, request);
    });
  }
  return request;
}

}  // namespace npuscope::cli
