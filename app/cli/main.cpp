#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <sstream>

#include "base/error.h"
#include "base/escaping.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/in_place_of_vela.h"
#include "common/heap.h"
#include "common/target_flags.h"

namespace npuscope::cli {
namespace {

using Command = Reply (*)(const Arguments&);

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", NPUSCOPE_VERSION);
    app_.require_subcommand(1);
    app_.footer(
        "With no command, `npuscope-cli MODEL FLAGS` takes the place of Vela. `npuscope-cli MODEL --help` lists "
        "those.");
    add("passes", list_passes, "Lists the compiler's passes in order");
    add_source(with_file("info", info, "Shows inputs, outputs and operators, and what keeps an operator off the NPU"));
    add_after(with_file("print", print, "Prints a step as text, which every command reads back"));
    add_run_flags(with_file("run", run, "Simulates a model, a step or a compiled file"));
    add_compile_flags(with_file("compile", compile, "Compiles a model for an Ethos-U"));
    add_check_flags(with_file("verify", verify_model, "Checks every pass and the command stream against the model"));
    add_compare_flags(with_file("compare", compare,
                                "Names the first layer at which two files differ, or measures accuracy on a data set"));
    add_disassemble_flags(with_file("disassemble", disassemble, "Prints a compiled file's command streams"));
    add_source(with_file("check", check, "Reports what hardware would get wrong in a compiled file"));
    add_source(with_file("estimate", estimate, "Estimates time and memory, in total and for each layer"));
    with_file("sweep", sweep_budgets, "Lists what SRAM buys in cycles, with the flags for each point")
        .add_option("--trials", arguments_.trials, "The most compilations to make (16)")
        ->check(CLI::Range(4, 256));
    add_source(with_file("tables", tables, "Lists the lookup tables with their error against float"));
    add_export_flags(with_file("export", export_model, "Writes a report, or the model in another format"));
    for (const char* name : {"print", "run", "compile", "verify"}) {
      add_payload_flags(*app_.get_subcommand(name));
    }
  }

  Reply execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      std::ostringstream help;
      app_.exit(request, help);
      return {.json = {{"text", help.str()}}, .text = help.str()};
    } catch (const CLI::ParseError& error) {
      const bool is_unknown = argc > 1 && app_.get_subcommands().empty() && argv[1][0] != '-';
      throw InputError(is_unknown ? fmt::format("'{}' is not a command", argv[1]) : error.what(),
                       "`npuscope-cli --help` and `npuscope-cli COMMAND --help` list what there is.");
    }
    return command_(arguments_);
  }

  [[nodiscard]] bool has_command(const std::string& name) const {
    return !app_.get_subcommands([&](const CLI::App* command) { return command->get_name() == name; }).empty();
  }

 private:
  CLI::App& add(const std::string& name, Command command, const std::string& help) {
    CLI::App& app = *app_.add_subcommand(name, help);
    app.callback([this, command] { command_ = command; });
    app.add_flag("--json", arguments_.json, "Print one JSON object, and nothing else");
    add_target_flags(app, arguments_.options);
    return app;
  }

  CLI::App& with_file(const std::string& name, Command command, const std::string& help) {
    CLI::App& app = add(name, command, help);
    app.add_option("FILE", arguments_.file,
                   "A model in TFLite, TOSA, MLIR or graph text; or a compiled .tflite, .pte or .npz")
        ->required();
    app.add_option_function<int>("--threads", limit_threads, "The most threads to use; one for each core by default")
        ->type_name("N")
        ->check(CLI::Range(1, 1024));
    return app;
  }

  static void add_optional(CLI::App& app, const std::string& name, std::optional<std::int64_t>& value,
                           const std::string& kind, const std::string& help) {
    add_size_flag(app, name, [&value](std::int64_t given) { value = given; }, help)->type_name(kind);
  }

  void add_after(CLI::App& app) {
    app.add_option("--after", arguments_.after, "The step after this pass")->type_name("PASS");
  }

  void add_inputs(CLI::App& app) {
    app.add_option("--input", arguments_.inputs, "A .npy, raw .bin or picture for each input, in the model's order")
        ->type_name("FILE");
    app.add_option_function<std::string>(
           "--pixel-range",
           [this](const std::string& text) {
             arguments_.pixel_range = at("--pixel-range", [&] { return image::Range::parse(text); });
           },
           "What black and white become, such as -1,1, or imagenet; guessed from the input's scale by default")
        ->type_name("RANGE");
    app.add_flag("--sequence", arguments_.sequence,
                 "Inputs and outputs have a leading axis of frames, and state carries over");
  }

  void add_seeded_inputs(CLI::App& app) {
    add_inputs(app);
    app.add_option("--seed", arguments_.seed, "Seeds the inputs where no --input is given");
  }

  void add_check_flags(CLI::App& app) {
    add_seeded_inputs(app);
    app.add_option("--reproducer", arguments_.reproducer, "Write there the smallest model and input that differ")
        ->type_name("FOLDER");
  }

  void add_source(CLI::App& app) {
    app.add_option("--source", arguments_.source, "The model that a compiled file was made from, to name its layers")
        ->type_name("FILE");
  }

  void add_payload_flags(CLI::App& app) {
    app.add_option_function<std::string>(
           "--cop-format", [this](const std::string& format) { arguments_.options.cop2_payload = format == "COP2"; },
           "The driver payload; COP1 by default")
        ->check(CLI::IsMember({"COP1", "COP2"}));
    app.add_flag("--separate-io-regions", arguments_.options.separate_io_regions,
                 "Take inputs in region 3 and give outputs in region 4, not in the arena. Needs COP2");
  }

  void add_expose(CLI::App& app) {
    app.add_option("--expose", arguments_.options.expose, "Add an inner tensor, by name or as #index, to the outputs")
        ->type_name("TENSOR")
        ->allow_extra_args(false);
  }

  void add_compare_flags(CLI::App& app) {
    add_expose(app);
    app.add_option("OTHER", arguments_.second_file,
                   "Another model, compiled or not, or a board's raw output. Optional with a data set");
    add_check_flags(app);
    app.get_option("--input")->description(
        "For each input, a .npy, raw .bin or picture; or a data set: a folder of those, or a .npy of many samples");
    app.add_option("--labels", arguments_.labels,
                   "The data set's classes: one on each line, name and label on each line, or a .npy")
        ->type_name("FILE");
    app.add_option("--classes", arguments_.classes, "The classes' names in the model's order, one on each line")
        ->type_name("FILE");
  }

  void add_disassemble_flags(CLI::App& app) {
    add_source(app);
    add_optional(app, "--at", arguments_.at, "OFFSET",
                 "Show only the operation at this offset, such as a driver's qread");
    app.add_option("--weights", arguments_.output_dir, "Write each layer's decoded weights there, as .npy")
        ->type_name("DIR");
  }

  void add_run_flags(CLI::App& app) {
    add_after(app);
    add_inputs(app);
    app.add_option("--output-dir", arguments_.output_dir, "Where to write output_0.npy and the rest")
        ->type_name("DIR")
        ->required();
    app.add_flag("--all-tensors", arguments_.all_tensors, "Also write every tensor, and what each NPU command wrote");
    app.add_option("--repeat", arguments_.repeat, "Run this often, and report the best time")
        ->check(CLI::Range(1, 1'000'000));
  }

  void add_compile_flags(CLI::App& app) {
    app.add_option("-o,--output", arguments_.output, "The compiled model")->type_name("FILE");
    app.add_option("--output-dir", arguments_.output_dir, "Write DIR/NAME_vela.tflite or .npz instead")
        ->type_name("DIR");
    app.add_option("--output-format", arguments_.output_format, "tflite, or raw for Vela's .npz")
        ->check(CLI::IsMember({"tflite", "raw"}));
    add_optional(app, "--max-flash", arguments_.max_flash, "BYTES", "Write nothing if the model needs more flash");
    add_expose(app);
  }

  void add_export_flags(CLI::App& app) {
    app.add_option("--to", arguments_.format, "The format")->check(CLI::IsMember(export_formats()))->required();
    app.add_option("-o,--output", arguments_.output, "Where to write it; a folder for c")
        ->type_name("PATH")
        ->required();
    app.add_option("--name", arguments_.name, "For c: what its files and symbols start with")->type_name("NAME");
    add_seeded_inputs(app);
    add_after(app);
    app.add_flag("--custom-form", arguments_.custom_form, "Writes MLIR in its custom form, not the generic one");
    add_source(app);
    add_optional(app, "--max-flash", arguments_.max_flash, "BYTES",
                 "The flash budget that a report holds the model to");
  }

  CLI::App app_{"Compiles, simulates and checks quantised models for Arm Ethos-U55 and Ethos-U65.", "npuscope-cli"};
  Arguments arguments_;
  Command command_ = nullptr;
};

bool write_out(const std::string& text) {
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
}

// In ASCII, so that no name can steer a terminal.
std::string json_text(const Json& json) { return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n"; }

int report_failure(const std::string& message, bool json) {
  std::fputs((printable_lines(message) + "\n").c_str(), stderr);
  if (json) {
    write_out(json_text({{"error", message}}));
  }
  return 2;
}

int run_program(int argc, char** argv) {
  const bool json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
  try {
    CommandLine command_line;
    const std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
    const bool is_velas = !words.empty() && !command_line.has_command(words.front()) && is_velas_form(words);
    Reply reply = is_velas ? in_place_of_vela(words) : command_line.execute(argc, argv);
    for (const std::string& warning : reply.warnings) {
      fmt::print(stderr, "warning: {}.\n", printable(warning));
    }
    reply.json["warnings"] = reply.warnings;
    require(write_out(json ? json_text(reply.json) : printable_lines(reply.text)), "standard output cannot be written");
    return reply.found_fault ? 1 : 0;
  } catch (const InputError& error) {
    return report_failure(error.what(), json);
  } catch (const std::bad_alloc&) {
    return report_failure("There is not enough memory for this model.", json);
  } catch (const std::exception& error) {
    return report_failure(fmt::format("This is a fault in npuscope: {}.", error.what()), json);
  }
}

}  // namespace
}  // namespace npuscope::cli

int main(int argc, char** argv) {
  // Past a limit on file size, a write then fails and is cleaned up, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  // Outputs are held open until all of them are whole, and --all-tensors writes thousands.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  npuscope::keep_large_blocks_when_freed();
  try {
    return npuscope::cli::run_program(argc, argv);
  } catch (...) {
    // Even reporting the failure failed.
    return 2;
  }
}
