#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "analysis/check_program.h"
#include "ethosu/memory_system.h"
#include "passes/pass.h"

namespace npuscope {

inline constexpr std::string_view import_stage = "import";

// One model, one set of options, and the stages reached so far. Copies are cheap, and share those stages.
// Errors name the model's file. The const members may be used from several threads at once.
class Session {
 public:
  // Reads the model, and runs no pass.
  static Session open(const std::filesystem::path& path, const Options& options = {});
  // `name` stands for the file in messages.
  Session(std::string name, const Bytes& file, const Options& options = {});
  Session(std::string name, Module module, Options options, Pipeline pipeline);

  // The same model, ready to be compiled in another way.
  [[nodiscard]] Session with(const Options& options) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Options& options() const { return options_; }
  // For a compiled file, the one that its streams name.
  [[nodiscard]] const ethosu::Accelerator& accelerator() const { return *accelerator_; }
  [[nodiscard]] const ethosu::MemorySystem& memory_system() const { return memory_system_; }
  // True if the file was compiled already. It then has no passes, and its one stage has a program.
  [[nodiscard]] bool is_compiled_file() const { return stages_.front().step.program != nullptr; }
  [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }

  // The import, then one for each pass that has run. If a pass fails, those before it remain.
  [[nodiscard]] std::span<const Stage> stages() const { return stages_; }
  // Both run whichever passes are still needed.
  const Stage& run_through(std::string_view pass, const Progress& progress = {});
  const Stage& run_all(const Progress& progress = {});

  // What the user should know so far: assumptions about the model and the target, and each inexact rewrite.
  [[nodiscard]] std::vector<std::string> warnings() const;

  // What a board would get wrong in the last step. Only the parts of the target that the options name are compared
  // with the file. Needs run_all().
  [[nodiscard]] std::vector<ProgramFault> check(const Progress& progress = {}) const;

  // Writes the compiled model whole or not at all, and never over the model itself. If check() is certain of a fault,
  // throws an ExecutionFault instead. Needs run_all().
  void export_to(const std::filesystem::path& path) const;
  // The same as Vela's raw .npz. Throws Unsupported, with the reason, if an operator stays on the CPU.
  void export_raw_to(const std::filesystem::path& path) const;

 private:
  void start();
  void require_exportable(const std::filesystem::path& path) const;
  [[nodiscard]] const Program& program() const;

  std::string name_;
  Module source_;
  std::shared_ptr<const Program> compiled_;
  Options options_;
  Pipeline pipeline_;
  const ethosu::Accelerator* accelerator_ = nullptr;
  ethosu::MemorySystem memory_system_;
  std::vector<Stage> stages_;
};

}  // namespace npuscope
