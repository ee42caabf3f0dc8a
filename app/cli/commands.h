#pragma once

#include <fmt/format.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "analysis/difference.h"
#include "analysis/summary.h"
#include "base/files.h"
#include "cli/arguments.h"
#include "session/session.h"

namespace npuscope::cli {

using Json = nlohmann::ordered_json;

// What a command has to say, in both forms. Only one of them is printed.
struct Reply {
  Json json = Json::object();
  std::string text;
  std::vector<std::string> warnings;
  bool found_fault = false;  // exit status 1

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    (text += fmt::format(format, std::forward<Args>(args)...)) += '\n';
  }
  // Adds those that it does not have yet.
  void warn_of(const std::vector<std::string>& more);
};

Reply info(const Arguments& arguments);
Reply list_passes(const Arguments& arguments);
Reply print(const Arguments& arguments);
Reply run(const Arguments& arguments);
Reply compile(const Arguments& arguments);
Reply verify_model(const Arguments& arguments);
Reply disassemble(const Arguments& arguments);
Reply tables(const Arguments& arguments);
Reply check(const Arguments& arguments);
Reply estimate(const Arguments& arguments);
Reply sweep_budgets(const Arguments& arguments);
Reply compare(const Arguments& arguments);
Reply compare_dump(const Arguments& arguments);
Reply compare_data_set(const Arguments& arguments);
Reply export_model(const Arguments& arguments);

// What `compile` does for an Ethos-U. The files that `companions` gives are written with the model, or not at all.
Reply compile_session(const Arguments& arguments, Session& session,
                      const std::function<std::vector<FileToWrite>()>& companions = {});

// What `export --to` takes.
std::vector<std::string> export_formats();

// Shared by the commands; in common.cpp.

// Every file that the flags name for reading.
std::vector<std::string> files_read(const Arguments& arguments);

// Throws if `output` is one of those.
void require_no_input(const Arguments& arguments, const std::filesystem::path& output);

// Throws if --source is given for a file that is not compiled.
void require_fitting_source(const Session& session, const Arguments& arguments);

// The step that --after names, or else the model as it was read.
const Stage& chosen_stage(Session& session, const Arguments& arguments);

// Opens a file that must be compiled already.
Session open_compiled(const Arguments& arguments);

// For each frame, the values of the graph's inputs from --input.
std::vector<std::vector<ArrayRef>> read_frames(const Arguments& arguments, const Graph& graph, Reply& reply);

// read_frames(), or seeded values where no --input is given.
std::vector<std::vector<ArrayRef>> given_or_seeded_frames(const Arguments& arguments, const Graph& graph, Reply& reply);

Json tensor_json(const Tensor& tensor);
Json difference_json(const Difference& difference);
Json operation_json(const Operation& operation);
void add_summary(const ProgramSummary& summary, const ethosu::MemorySystem& memory, Reply& reply);
void add_placement(const Session& session, Reply& reply);

}  // namespace npuscope::cli
