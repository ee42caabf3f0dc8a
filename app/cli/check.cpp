#include "analysis/check_program.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"

namespace npuscope::cli {

Reply check(const Arguments& arguments) {
  const Session session = open_compiled(arguments);
  const std::vector<ProgramFault> faults = session.check();
  Reply reply{.json = {{"ok", faults.empty()}, {"accelerator", session.accelerator().name}, {"faults", Json::array()}},
              .warnings = session.warnings(),
              .found_fault = !faults.empty()};
  for (const ProgramFault& found : faults) {
    Json& json = reply.json["faults"].emplace_back(
        Json{{"rule", found.fault.rule}, {"certain", found.fault.is_certain}, {"message", found.text}});
    if (found.stream) {
      json["stream"] = *found.stream;
    }
    if (found.offset) {
      json["offset"] = *found.offset;
    }
    reply.line("{} [{}]: {}.", found.fault.is_certain ? "fault" : "likely fault", found.fault.rule, found.text);
  }
  if (faults.empty()) {
    reply.line("No fault found for {}. The rules are Vela's, and were not tried on silicon.",
               session.accelerator().name);
  } else {
    reply.line("{}{}.", faults.size() == ethosu::most_faults ? "Stopped after " : "",
               count_of(std::ssize(faults), "fault"));
  }
  return reply;
}

}  // namespace npuscope::cli
