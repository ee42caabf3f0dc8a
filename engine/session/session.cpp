#include "session/session.h"

#include <bit>
#include <iterator>
#include <utility>

#include "analysis/odd_tensors.h"
#include "analysis/placement.h"
#include "analysis/runtime_defects.h"
#include "analysis/streams.h"
#include "analysis/summary.h"
#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "formats/model_file.h"
#include "formats/raw/npz.h"
#include "formats/raw/raw_network.h"
#include "formats/tflite/builtins.h"
#include "formats/tflite/tflite.h"
#include "formats/tosa/tosa.h"
#include "operators/tfl/opaque.h"
#include "session/interface.h"
#include "session/pipeline.h"
#include "session/plugins/added_passes.h"
#include "session/plugins/custom_operators.h"

namespace npuscope {
namespace {

bool has_streams(const Module& module) {
  return std::ranges::any_of(module.graphs, [](const Graph& graph) {
    return std::ranges::any_of(graph.operations,
                               [](const OperationRef& operation) { return tfl::is_ethosu(*operation); });
  });
}

void check_options(const Options& options, const Graph& graph) {
  const std::int64_t alignment = options.cpu_tensor_alignment;
  require(alignment >= 16 && alignment <= 1 << 20 && std::has_single_bit(static_cast<std::uint64_t>(alignment)),
          "--cpu-tensor-alignment is {}, and must be a power of two from 16 up", alignment);
  require(options.cop2_payload || !options.separate_io_regions, "--separate-io-regions needs --cop-format COP2");
  for (std::string name : options.ignore_ops) {
    if (name.starts_with('#')) {
      require(
          std::ranges::any_of(graph.operations,
                              [&](const OperationRef& operation) { return name == fmt::format("#{}", operation->id); }),
          "--ignore-ops: the model has no operator {}", abbreviated(name));
      continue;
    }
    name = lower_case(name);
    at("--ignore-ops", [&] { return tflite::builtin_code(name); });
  }
}

std::optional<std::string> resizing_note(const Graph& graph) {
  const auto resizable =
      std::ranges::find_if(graph.inputs, [](const TensorRef& input) { return !input->signature.empty(); });
  if (resizable == graph.inputs.end()) {
    return std::nullopt;
  }
  const Tensor& input = **resizable;
  return fmt::format("the input {} has the open shape {}, and {} is used", input.label(), shape_text(input.signature),
                     shape_text(input.shape()));
}

std::optional<std::string> missed_budget(const Session& session) {
  const Program* program = session.stages().back().step.program.get();
  const std::optional<std::int64_t>& budget = session.options().max_sram;
  if (program == nullptr || !budget) {
    return std::nullopt;
  }
  const std::int64_t needed = summarize(*program, session.memory_system()).sram_bytes;
  if (needed <= *budget) {
    return std::nullopt;
  }
  return fmt::format("it needs {} bytes of SRAM, {} more than the budget", needed, needed - *budget);
}

void require_no_input(const std::string& model, const Options& options, const std::filesystem::path& output) {
  require_distinct(model, output);
  for (const auto* files : {&options.config_files, &options.plugins}) {
    for (const std::string& file : *files) {
      require_distinct(file, output);
    }
  }
}

}  // namespace

Session Session::open(const std::filesystem::path& path, const Options& options) {
  return {path.string(), read_file(path), options};
}

Session::Session(std::string name, const Bytes& file, const Options& options)
    : name_(std::move(name)), source_(at(name_, [&] { return read_model(file); })), options_(options) {
  if (has_streams(source_)) {
    compiled_ = std::make_shared<const Program>(
        Program{tflite::has_identifier(file) ? file : at(name_, [&] { return tflite::write(source_); }), source_});
  } else {
    pipeline_ = pipeline_for(options);
  }
  start();
}

Session::Session(std::string name, Module module, Options options, Pipeline pipeline)
    : name_(std::move(name)), source_(std::move(module)), options_(std::move(options)), pipeline_(std::move(pipeline)) {
  start();
}

Session Session::with(const Options& options) const {
  Session other = *this;
  other.options_ = options;
  other.pipeline_ = compiled_ ? Pipeline() : pipeline_for(options);
  other.start();
  return other;
}

void Session::start() {
  check_options(options_, source_.main());
  accelerator_ = &ethosu::accelerator_named(options_.accelerator.empty() ? default_accelerator : options_.accelerator);
  Stage stage{std::string(import_stage), "Reads the model", {source_, nullptr, compiled_}};
  std::vector<std::string>& warnings = stage.record.warnings;
  warnings = raw::caveats_of(source_);
  at(name_, [&] {
    if (compiled_) {
      const ethosu::Accelerator* own = streams_of(source_).front().stream.accelerator;
      if (!options_.accelerator.empty() && own != accelerator_) {
        warnings.push_back(
            fmt::format("it was compiled for {}, which is used in place of {}", own->name, accelerator_->name));
      }
      accelerator_ = own;
    } else {
      stage.step.module =
          with_exposed(options_.strip_float_io ? without_float_interface(source_) : source_, options_.expose);
      if (options_.target == Options::Target::tosa) {
        stage.step.module = with_int32_indices(std::move(stage.step.module), warnings);
      }
    }
    std::ranges::move(odd_tensors(source_), std::back_inserter(warnings));
  });
  stage.step = plugins::with_custom_kernels(std::move(stage.step), options_);
  if (const std::optional<std::string> note = resizing_note(source_.main())) {
    warnings.push_back(*note);
  }
  memory_system_ = ethosu::load_memory_system(*accelerator_, options_.config_files, options_.system_config,
                                              options_.memory_mode, warnings);
  if (options_.arena_cache_size) {
    memory_system_.arena_cache_size = options_.arena_cache_size;
  }
  stage.record.outcome = count_of(std::ssize(source_.main().operations), "operator");
  stages_ = {std::move(stage)};
}

const Stage& Session::run_through(std::string_view pass, const Progress& progress) {
  const auto found = std::ranges::find(pipeline_, pass, &Pass::name);
  if (found == pipeline_.end() && pass != import_stage) {
    throw InputError(compiled_ ? fmt::format("{}: it is compiled already, so no pass runs on it", name_)
                               : fmt::format("no pass '{}' runs", abbreviated(pass)),
                     compiled_ ? "Give its source instead." : "`npuscope-cli passes` lists the passes.");
  }
  const std::size_t wanted = pass == import_stage ? 0 : found - pipeline_.begin() + 1;
  // Keeps references to earlier stages valid.
  stages_.reserve(pipeline_.size() + 1);
  while (stages_.size() <= wanted) {
    const Pass& next = pipeline_[stages_.size() - 1];
    progress.report(next.name, stages_.size() - 1, wanted);
    Stage stage{next.name, next.summary};
    stage.step = at(fmt::format("{}: pass {}", name_, next.name), [&] {
      return next.run(stages_.back().step, {options_, *accelerator_, progress, memory_system_}, stage.record);
    });
    if (stage.step.program) {
      // It was read back from its file, which holds no kernels.
      stage.step = plugins::with_custom_kernels(std::move(stage.step), options_);
    }
    stages_.push_back(std::move(stage));
  }
  return stages_[wanted];
}

const Stage& Session::run_all(const Progress& progress) {
  return run_through(pipeline_.empty() ? import_stage : pipeline_.back().name, progress);
}

std::vector<std::string> Session::warnings() const {
  std::vector<std::string> all = runtime_defects(stages_.back().step.module);
  for (const Stage& stage : stages_) {
    all.insert(all.end(), stage.record.warnings.begin(), stage.record.warnings.end());
    for (const Rewrite& rewrite : stage.record.rewrites) {
      if (!rewrite.promise.is_exact()) {
        const bool is_tosa = options_.target == Options::Target::tosa;
        const std::string_view otherwise = is_tosa ? "refuses it" : "keeps it on the CPU";
        all.push_back(fmt::format("{}: {} it may be off by {}: {}. --exact {}", rewrite.removed.back()->label(),
                                  is_tosa ? "in TOSA" : "on the NPU", count_of(rewrite.promise.steps, "step"),
                                  rewrite.promise.reason,
                                  stage.summary.ends_with(plugins::summary_mark) ? "declines the rewrite" : otherwise));
      }
    }
  }
  if (const Plan* plan = stages_.back().step.plan.get()) {
    if (options_.accelerator.empty()) {
      all.push_back(fmt::format("no --accelerator-config was given, so this is for {}, and runs on no other NPU",
                                accelerator_->name));
    }
    const std::optional<std::int64_t>& limit = memory_system_.arena_cache_size;
    if (limit && !memory_system_.dedicated_sram() && plan->arena_bytes > *limit) {
      all.push_back(
          fmt::format("the arena needs {} bytes, more than the arena cache size of {}", *plan->arena_bytes, *limit));
    }
  }
  if (const std::optional<std::string> missed = missed_budget(*this)) {
    all.push_back(*missed);
  }
  return all;
}

const Program& Session::program() const {
  const Program* program = stages_.back().step.program.get();
  require(program != nullptr || options_.target != Options::Target::tosa,
          "{}: this needs a command stream, which --target tosa does not make", name_);
  require(program != nullptr, "{}: its compilation has not finished", name_);
  return *program;
}

std::vector<ProgramFault> Session::check(const Progress& progress) const {
  const Board board{options_.accelerator.empty() ? nullptr : &ethosu::accelerator_named(options_.accelerator),
                    options_.memory_mode.empty() ? std::nullopt : std::optional(memory_system_)};
  const Program& checked = program();
  return at(name_, [&] { return check_program(checked, board, progress); });
}

void Session::require_exportable(const std::filesystem::path& path) const {
  require(!compiled_, "{}: it is compiled already", name_);
  require_no_input(name_, options_, path);
  if (const std::optional<std::string> missed = missed_budget(*this)) {
    throw InputError(fmt::format("{}: {}", name_, *missed), "The report says why, and what to change.");
  }
  for (const ProgramFault& found : check()) {
    if (found.fault.is_certain) {
      throw ExecutionFault(
          fmt::format("{}: nothing was written, as the compiled model fails its check: {}", name_, found.text),
          "This is a fault in npuscope, or in a pass that was added to it.");
    }
  }
}

void Session::export_to(const std::filesystem::path& path) const {
  if (options_.target == Options::Target::tosa && !compiled_) {
    require(stages_.size() > pipeline_.size(), "{}: its legalisation has not finished", name_);
    require_no_input(name_, options_, path);
    write_file(path, at(name_, [&] { return tosa::write(stages_.back().step.module); }));
    return;
  }
  require_exportable(path);
  write_file(path, program().file);
}

void Session::export_raw_to(const std::filesystem::path& path) const {
  require_exportable(path);
  if (const std::vector<Finding> left = placement_of(stages_.back().step.module).findings; !left.empty()) {
    throw Unsupported(fmt::format("{}: nothing was written, as an .npz holds only what runs on the NPU", name_),
                      "On the CPU would be " + left.front().text());
  }
  write_file(path, at(name_, [&] { return raw::write_npz(program().module); }));
}

}  // namespace npuscope
