#include <fmt/ranges.h>

#include "analysis/board_dump.h"
#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "formats/npy.h"

namespace npuscope::cli {

Reply compare_dump(const Arguments& arguments) {
  const Bytes file = read_file(arguments.second_file);
  const Bytes dump = npy::has_magic(file) ? at(arguments.second_file, [&] { return npy::read(file).bytes; }) : file;
  Session session = Session::open(arguments.file, arguments.options);
  const Step model = session.stages().front().step;
  if (arguments.inputs.empty() && !model.module.main().inputs.empty()) {
    throw InputError(fmt::format("{}: it is no model, so it is taken as a board's output", arguments.second_file),
                     "Give the input that the board had, with --input.");
  }
  Reply reply{.warnings = session.warnings()};
  const auto frames = read_frames(arguments, model.module.main(), reply);
  const std::optional<Module> lowered =
      session.is_compiled_file() ? std::nullopt : std::optional(session.run_through("plan-storage").step.module);
  const DumpVerdict verdict = at(fmt::format("{} against {}", arguments.second_file, session.name()),
                                 [&] { return explain_dump(model, lowered, frames, dump); });

  reply.found_fault = verdict.difference.has_value();
  reply.json = {{"ok", !reply.found_fault},
                {"dumped_outputs", verdict.outputs},
                {"outputs", Json::array()},
                {"suspects", Json::array()},
                {"ruled_out", verdict.ruled_out}};
  if (!verdict.difference) {
    reply.line("The dump equals output {}, bit for bit{}.", fmt::join(verdict.outputs, ", "),
               lowered ? ", with the source on TFLite's reference kernels" : "");
    return reply;
  }
  const auto& [output, difference] = *verdict.difference;
  reply.json["outputs"].emplace_back(difference_json(difference))["output"] = output;
  reply.line("Output {} {}: {}", output, model.module.main().outputs[output]->label(), difference.text());
  for (const Suspect& suspect : verdict.suspects) {
    reply.json["suspects"].push_back(
        {{"name", suspect.name}, {"confirmed", suspect.is_confirmed}, {"explanation", suspect.explanation}});
    reply.line("{} [{}]: {}", suspect.is_confirmed ? "Cause" : "Possible cause", suspect.name, suspect.explanation);
  }
  reply.line("Ruled out: {}", fmt::join(verdict.ruled_out, ", "));
  if (std::ranges::none_of(verdict.suspects, &Suspect::is_confirmed)) {
    reply.line(
        "{}To find the layer, flash a build from `compile --expose TENSOR`, and compare its dump with the same flag.",
        lowered ? "Give the compiled file in place of the source, to try what its arena holds after an inference.\n"
                : "");
  }
  return reply;
}

}  // namespace npuscope::cli
