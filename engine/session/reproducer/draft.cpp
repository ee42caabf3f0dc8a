#include "session/reproducer/draft.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "ethosu/config_file.h"
#include "formats/model_file.h"
#include "formats/npy.h"
#include "session/folder.h"

namespace npuscope::reproducer {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view notes_name = "reproducer.txt";
constexpr std::size_t most_described = 20;

std::string for_shell(const std::string& word) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("_-.,/").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) {
    return word;
  }
  std::string quoted = "'";
  for (const char c : printable(word)) {
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  }
  return quoted + "'";
}

// The example has had --expose and --strip-float-io already, and numbers its operators afresh.
Options options_for(const Session& session, const Graph& graph) {
  Options options = session.options();
  options.accelerator = session.accelerator().name;
  options.expose.clear();
  options.strip_float_io = false;
  std::erase_if(options.ignore_ops, [](const std::string& name) { return name.starts_with('#'); });
  for (std::size_t position = 0; position < graph.operations.size(); ++position) {
    if (std::ranges::count(session.options().ignore_ops, fmt::format("#{}", graph.operations[position]->id)) > 0) {
      options.ignore_ops.push_back(fmt::format("#{}", position));
    }
  }
  return options;
}

std::int64_t elements_in(const Example& example) {
  std::int64_t elements = 0;
  for (const TensorRef& tensor : example.graph().tensors()) {
    elements += tensor->size();
  }
  return elements;
}

std::string types_text(const Tensors& tensors) {
  std::vector<std::string> types;
  for (const TensorRef& tensor : tensors) {
    if (tensor) {
      types.push_back(type_text(tensor->type));
    }
  }
  return fmt::format("{}", fmt::join(types, ", "));
}

}  // namespace

Draft::Draft(const Session& session)
    : original_operators_(std::ssize(session.stages().front().step.module.main().operations)) {}

std::string Draft::add_file(const std::string& name, Bytes content) {
  if (std::ranges::count(files_, fs::path(name), &FileToWrite::path) == 0) {
    files_.push_back({name, std::move(content)});
  }
  return name;
}

std::string Draft::add_inputs(const std::string& stem, const Frames& frames) {
  std::string flags;
  for (std::size_t i = 0; i < frames.front().size(); ++i) {
    Array values{frames.front()[i]->type, frames.front()[i]->shape, {}};
    for (const std::vector<ArrayRef>& frame : frames) {
      values.bytes.insert(values.bytes.end(), frame[i]->bytes.begin(), frame[i]->bytes.end());
    }
    if (frames.size() > 1) {
      values.shape.insert(values.shape.begin(), std::ssize(frames));
    }
    flags += " --input " + add_file(fmt::format("{}_{}.npy", stem, i), npy::write(values));
  }
  return flags + (frames.size() > 1 && !flags.empty() ? " --sequence" : "");
}

std::string Draft::add_target(const Options& options, bool is_for_vela) {
  std::string flags;
  const auto add = [&](std::string_view flag, const std::string& value) {
    flags += value.empty() ? "" : fmt::format(" {} {}", flag, for_shell(value));
  };
  const auto add_size = [&](std::string_view flag, const std::optional<std::int64_t>& bytes) {
    add(flag, bytes ? std::to_string(*bytes) : "");
  };
  const auto add_switch = [&](std::string_view flag, bool is_on) { flags += is_on ? fmt::format(" {}", flag) : ""; };
  add("--accelerator-config", options.accelerator);
  for (std::size_t i = 0; i < options.config_files.size(); ++i) {
    const std::string& path = options.config_files[i];
    add("--config",
        path == ethosu::built_in_config ? path : "./" + add_file(fmt::format("config_{}.ini", i), read_file(path)));
  }
  if (is_for_vela && options.config_files.empty() && !options.system_config.empty() && !options.memory_mode.empty()) {
    add("--config", std::string(ethosu::built_in_config));
  }
  add("--system-config", options.system_config);
  add("--memory-mode", options.memory_mode);
  add("--optimise", options.optimise == Options::Goal::size ? "Size" : "");
  add_size("--arena-cache-size", options.arena_cache_size);
  add("--cpu-tensor-alignment", options.cpu_tensor_alignment == Options().cpu_tensor_alignment
                                    ? ""
                                    : std::to_string(options.cpu_tensor_alignment));
  add_switch("--force-symmetric-int-weights", options.force_symmetric_int_weights);
  add_switch("--separate-io-regions", options.separate_io_regions);
  add("--cop-format", options.cop2_payload ? "COP2" : "");
  if (is_for_vela) {
    return flags;
  }
  add("--ignore-ops", fmt::format("{}", fmt::join(options.ignore_ops, ",")));
  add("--target", options.target == Options::Target::tosa ? "tosa" : "");
  add_size("--max-sram", options.max_sram);
  add_switch("--exact", options.exact);
  for (const std::string& pass : options.disabled_passes) {
    add("--disable-pass", pass);
  }
  for (const std::string& plugin : options.plugins) {
    add("--plugin", fs::absolute(plugin).string());
  }
  return flags;
}

void Draft::say(const std::string& paragraph) { text_ += "\n" + paragraph + "\n"; }

void Draft::show(const std::vector<std::string>& commands) {
  text_ += fmt::format("\n    {}\n", fmt::join(commands, "\n    "));
}

void Draft::describe(const Example& example) {
  const Operations& operations = example.graph().operations;
  std::vector<std::string> lines;
  for (const OperationRef& operation : std::span(operations).first(std::min(operations.size(), most_described))) {
    lines.push_back(fmt::format("- {}: {} -> {}", operation->label(), types_text(operation->inputs),
                                types_text(operation->outputs)));
  }
  if (operations.size() > most_described) {
    lines.push_back(fmt::format("- and {} more", operations.size() - most_described));
  }
  say(fmt::format("Its operators, by their index in the original:\n{}", fmt::join(lines, "\n")));
}

Reproducer Draft::finish(std::string summary, std::string command, const Example& example, bool is_confirmed) && {
  files_.push_back(text_file(notes_name, summary + "\n" + text_));
  return {std::move(files_),   std::move(summary), std::move(command), std::ssize(example.graph().operations),
          original_operators_, is_confirmed};
}

Example whole_of(const Session& session, const Frames& frames) {
  return {session.stages().front().step.module, frames};
}

Session compiled_like(const Session& like, const Example& example, const Progress& progress) {
  const ModelFile file = file_of(example.module);
  Session session("reproducer" + file.ending, read_model(file.content), options_for(like, example.graph()),
                  like.pipeline());
  session.run_all({progress.stop});
  return session;
}

std::string shrinking_text(const Example& whole, const Shrunk& shrunk) {
  const std::int64_t before = std::ssize(whole.graph().operations);
  const std::int64_t after = std::ssize(shrunk.example.graph().operations);
  const std::string how = fmt::format("in {}{}", count_of(shrunk.trials, "trial"),
                                      shrunk.hit_limit ? ", at which the search reached its limit" : "");
  if (before == after && elements_in(whole) == elements_in(shrunk.example)) {
    return fmt::format("It could not be shrunk: no smaller model showed the difference {}.", how);
  }
  return fmt::format("Shrank {} and {} to {} and {}, {}.", count_of(before, "operator"),
                     count_of(elements_in(whole), "element"), after, elements_in(shrunk.example), how);
}

std::set<int> origins_of(const Operations& operations) {
  std::set<int> ids;
  for (const OperationRef& operation : operations) {
    if (operation) {
      ids.insert(operation->origins.begin(), operation->origins.end());
    }
  }
  return ids;
}

void require_free(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder, error) && !(fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    throw InputError(fmt::format("{}: it exists, and is not an empty folder", folder.string()), "Name a new folder.");
  }
}

void write(const fs::path& folder, const Reproducer& reproducer) {
  require_free(folder);
  write_folder(folder, reproducer.files, {});
}

}  // namespace npuscope::reproducer
