#include "cli/folders.h"

#include "base/text.h"
#include "session/firmware/kit.h"
#include "session/folder.h"

namespace npuscope::cli {
namespace {

Json names_of(const std::vector<FileToWrite>& files) {
  Json names = Json::array();
  for (const FileToWrite& file : files) {
    names.push_back(file.path.string());
  }
  return names;
}

void describe(const firmware::Kit& kit, Reply& reply) {
  reply.json.update({{"prefix", kit.prefix},
                     {"accelerator", kit.accelerator->name},
                     {"data_bytes", kit.program->file.size()},
                     {"arena_bytes", kit.arena_bytes()},
                     {"planned_bytes", kit.arena.planned},
                     {"runtime_bytes", kit.arena.runtime},
                     {"fast_bytes", kit.fast_bytes},
                     {"resource_variables", kit.arena.resource_variables},
                     {"resolver", resolver_calls(kit.program->module)},
                     {"test_frames", kit.answers.size()}});
  reply.line("Target  {}", kit.accelerator->name);
  reply.line("Model   {}, as {}_data", size_text(std::ssize(kit.program->file)), kit.prefix);
  reply.line("Arena   {} bytes: {} planned, an estimated {} for TFLite Micro, and a margin", kit.arena_bytes(),
             kit.arena.planned, kit.arena.runtime);
  if (kit.fast_bytes > 0) {
    reply.line("SRAM    {} bytes, dedicated: give {}_fast to ethosu_init()", kit.fast_bytes, kit.prefix);
  }
  reply.line("Test    {}", kit.answers.empty() ? "none" : count_of(std::ssize(kit.answers), "known inference"));
}

}  // namespace

void write_kit(Session& session, const Arguments& arguments, Reply& reply) {
  require(arguments.after.empty(), "a firmware kit holds the compiled model, so it takes no --after");
  session.run_all();
  firmware::Request request{.name = arguments.name, .seed = arguments.seed, .max_flash = arguments.max_flash};
  if (!arguments.inputs.empty()) {
    request.frames = read_frames(arguments, session.stages().front().step.module.main(), reply);
  }
  try {
    const firmware::Kit kit = firmware::kit_of(session, request);
    std::vector<FileToWrite> files = firmware::files_of(kit);
    reply.json["files"] = names_of(files);
    write_folder(arguments.output, std::move(files), files_read(arguments));
    reply.warnings.insert(reply.warnings.end(), kit.warnings.begin(), kit.warnings.end());
    describe(kit, reply);
  } catch (const firmware::Unfit& fault) {
    reply.found_fault = true;
    reply.json.erase("output");
    reply.json["fault"] = fault.what();
    reply.line("{}", fault.what());
  }
}

void require_room_for_reproducer(const Arguments& arguments) {
  if (!arguments.reproducer.empty()) {
    reproducer::require_free(destination_of(arguments.reproducer));
  }
}

void add_reproducer(const Arguments& arguments, Reply& reply, const std::function<reproducer::Reproducer()>& make) {
  if (arguments.reproducer.empty()) {
    return;
  }
  if (!reply.found_fault) {
    reply.line("There is no difference, so no reproducer was written.");
    return;
  }
  reproducer::Reproducer made;
  try {
    made = make();
    reproducer::write(arguments.reproducer, made);
  } catch (const InputError& error) {
    // The difference itself must still be reported.
    reply.json["reproducer_error"] = error.what();
    reply.line("No reproducer was written: {}", error.what());
    return;
  }
  reply.json["reproducer"] = {{"folder", arguments.reproducer},
                              {"files", names_of(made.files)},
                              {"summary", made.summary},
                              {"command", made.command},
                              {"confirmed", made.is_confirmed},
                              {"operators", made.operators},
                              {"original_operators", made.original_operators}};
  reply.line("\n{}\nWrote {}. In it, run: {}", made.summary, printable(arguments.reproducer), made.command);
}

}  // namespace npuscope::cli
