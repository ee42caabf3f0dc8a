#include "cli/in_place_of_vela.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <ranges>

#include "analysis/vela_summary.h"
#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/vela_flags.h"
#include "common/heap.h"
#include "ethosu/config_file.h"
#include "session/folder.h"
#include "session/operator_support.h"

namespace npuscope::cli {
namespace {

namespace fs = std::filesystem;

// Shell completion reads choices from between braces.
std::string usage_of(const VelaFlag& flag) {
  std::string value(flag.value);
  std::ranges::replace(value, '|', ',');
  return fmt::format("{} {}", flag.name, value == flag.value ? value : "{" + value + "}");
}

Reply help() {
  constexpr std::array<std::string_view, 4> keys{"works", "noted", "refused", "ours"};
  constexpr std::array<std::string_view, 4> headings{"These work", "These are accepted, and have no effect",
                                                     "These are refused", "These are not Vela's"};
  Reply reply;
  reply.line("Usage: npuscope-cli MODEL [FLAGS]\n\nDoes what `vela MODEL [FLAGS]` does, for Ethos-U55 and Ethos-U65.");
  for (std::size_t status = 0; status < keys.size(); ++status) {
    reply.line("\n{}:", headings[status]);
    for (const VelaFlag& flag : vela_flags()) {
      if (static_cast<std::size_t>(flag.status) == status) {
        reply.line("  {:37}  {}", usage_of(flag), flag.text);
        reply.json["flags"].push_back({{"name", flag.name}, {"value", flag.value}, {"status", keys[status]}});
      }
    }
  }
  return reply;
}

Reply report_supported_operators(const Arguments& arguments) {
  const std::string path = "SUPPORTED_OPS.md";
  require_no_input(arguments, path);
  write_file(path, bytes_of(operator_support_report(arguments.options)));
  Reply reply{.json = {{"output", path}}};
  reply.line("Wrote {}", path);
  return reply;
}

Reply list_config_files() {
  Reply reply{.json = {{"config_files", Json::array({ethosu::built_in_config})}}};
  reply.line("Available config files:\n{}", ethosu::built_in_config);
  return reply;
}

void require_ini(const fs::path& file) {
  require(suffix_of(file) == ".ini", "{}: a configuration file's name must end in .ini", printable(file.string()));
}

// Here, unlike with --config, Vela looks in the current folder first.
Reply list_configs(const std::string& file) {
  require_ini(file);
  std::vector<std::string> titles;
  if (std::error_code unused; file == ethosu::built_in_config && !fs::exists(file, unused)) {
    std::ranges::copy(ethosu::read_sections({}) | std::views::keys, std::back_inserter(titles));
    std::ranges::stable_partition(titles,
                                  [](const std::string& title) { return title.starts_with(ethosu::system_prefix); });
  } else {
    ethosu::ConfigSections sections;
    titles = ethosu::add_sections(sections, file);
  }
  Reply reply{.json = {{"sections", titles}}};
  reply.line("Configurations defined in {}:", printable(file));
  for (const std::string& title : titles) {
    reply.line("   {}", printable(title));
  }
  return reply;
}

// To Vela, FOLDER/FILE.ini is one of the files installed with it, whatever the current folder holds.
std::string looked_up(const std::string& given) {
  const fs::path path = fs::path(given).lexically_normal();
  require_ini(path);
  if (std::distance(path.begin(), path.end()) != 2 || given.find_first_of("./~") == 0) {
    return given;
  }
  if (path != ethosu::built_in_config) {
    throw InputError(fmt::format("--config {}: that names a file installed with Vela, and only {} is built in",
                                 printable(given), ethosu::built_in_config),
                     fmt::format("Give the file's full path, or ./{}.", printable(given)));
  }
  return path.string();
}

void check_combinations(const VelaRequest& request) {
  const Options& options = request.arguments.options;
  require(!request.arguments.file.empty(), "no model is given");
  require(!request.arguments.output_dir.empty(), "--output-dir is empty");
  require(request.softmax_range == 10,
          "--experimental-softmax-int16-neg-exp-range is {}, and only 10, with which softmax equals TFLite's, is taken",
          request.softmax_range);
  require(!request.legacy_core || !request.regor_core,
          "--debug-force-legacy-core and --debug-force-regor exclude each other");
  require(!request.legacy_core || request.arguments.output_format != "raw",
          "with --debug-force-legacy-core, Vela's .npz has an older layout, which is not written here");
  require(options.config_files.empty() || (!options.system_config.empty() && !options.memory_mode.empty()),
          "--config needs both --system-config and --memory-mode");
  const ethosu::Accelerator& accelerator =
      ethosu::accelerator_named(options.accelerator.empty() ? default_accelerator : options.accelerator);
  require(options.arena_cache_size.value_or(0) <= std::int64_t{1} << accelerator.address_bits(),
          "--arena-cache-size is more than an {} can address", accelerator.name);
}

fs::path summary_path(const Arguments& arguments, const std::string& network, const std::string& system_config) {
  require(system_config.find('/') == std::string::npos, "--system-config: '{}' cannot be part of a file's name",
          abbreviated(system_config));
  fs::path path = fs::path(arguments.output_dir) / fmt::format("{}_summary_{}.csv", network, system_config);
  require_no_input(arguments, path);
  return path;
}

void add_operations(const Session& session, Reply& reply) {
  const Module& placed = std::ranges::find(session.stages(), "place", &Stage::pass)->step.module;
  for (const bool on_cpu : {true, false}) {
    const std::string_view where = on_cpu ? "CPU" : "NPU";
    Json& json = reply.json[on_cpu ? "cpu_operations" : "npu_operations"] = Json::array();
    std::string lines;
    std::size_t total = 0;
    for (const Graph& graph : placed.graphs) {
      total += graph.operations.size();
      for (const OperationRef& operation : graph.operations) {
        if ((operation->stays_on_cpu || &graph != &placed.main()) == on_cpu) {
          json.push_back(operation_json(*operation));
          const TensorRef output = operation->outputs.empty() ? nullptr : operation->output();
          lines +=
              fmt::format("   {}: {} = {} (outputs [{}])\n", where, printable(operation->op.title()),
                          output ? printable(output->name) : "", fmt::join(output ? output->shape() : Shape(), ", "));
        }
      }
    }
    reply.line("{} operators = {} ({:.1f}%)", where, json.size(),
               100.0 * static_cast<double>(json.size()) / std::max(1.0, static_cast<double>(total)));
    reply.text += lines;
  }
}

Reply compile_with_summary(VelaRequest request) {
  check_combinations(request);
  Arguments& arguments = request.arguments;
  std::ranges::transform(arguments.options.config_files, arguments.options.config_files.begin(), looked_up);
  return_large_blocks_when_freed();
  Session session = Session::open(arguments.file, arguments.options);
  const std::string network = fs::path(arguments.file).stem().string();
  const fs::path path = summary_path(arguments, network, session.memory_system().system_config);
  Reply reply = compile_session(arguments, session, [&] {
    return std::vector{text_file(
        path, vela_summary_csv(network, session.stages(), session.memory_system(), arguments.options.config_files))};
  });
  if (!reply.found_fault) {
    reply.json["summary"] = path.string();
    reply.line("Wrote {}", printable(path.string()));
  }
  if (request.show_cpu_operations) {
    add_operations(session, reply);
  }
  return reply;
}

Reply answer(const VelaRequest& request) {
  if (request.help) {
    return help();
  }
  if (request.version || request.api_version) {
    return {.json = {{"version", NPUSCOPE_VERSION}}, .text = NPUSCOPE_VERSION "\n"};
  }
  if (request.supported_ops_report) {
    return report_supported_operators(request.arguments);
  }
  if (request.list_config_files) {
    return list_config_files();
  }
  return request.list_configs.empty() ? compile_with_summary(request) : list_configs(request.list_configs);
}

}  // namespace

bool is_velas_form(const std::vector<std::string>& words) {
  if (words.front() == "--help" || words.front() == "-h") {
    return false;
  }
  // A plain word that names no file is more likely a misspelt command.
  const std::string& first = words.front();
  std::error_code unused;
  return first.starts_with('-') || first.find_first_of("./") != std::string::npos || fs::is_regular_file(first, unused);
}

Reply in_place_of_vela(const std::vector<std::string>& words) {
  const VelaRequest request = read_vela_flags(words);
  Reply reply = answer(request);
  reply.warnings.insert(reply.warnings.begin(), request.notes.begin(), request.notes.end());
  return reply;
}

}  // namespace npuscope::cli
