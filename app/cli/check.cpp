#include "analysis/check_program.h"
#include "analysis/verify.h"
#include "base/text.h"
#include "cli/layers.h"

namespace npuscope::cli {

namespace {

// A wrong address can leave a stream that is sound in itself, and computes something else. Only values show that.
std::vector<ProgramFault> departures_from_source(const Session& compiled, const Arguments& arguments,
                                                 std::vector<std::string>& warnings) {
  const ComparedFile source = compared_file(open_source(arguments));
  const Comparison comparison =
      compare_files(source, compared_file(compiled), seeded_frames(source.step.module.main()));
  for (const std::string& operation : comparison.not_checked) {
    warnings.push_back(fmt::format("{} cannot be simulated, so what follows it ran on stand-in values", operation));
  }
  if (comparison.agrees()) {
    return {};
  }
  ProgramFault found{.fault = {.rule = "wrong-result"}};
  if (comparison.fault) {
    found.text = comparison.fault->message;
  } else if (!comparison.layers.empty()) {
    const LayerDifference& layer = comparison.layers.front();
    found.text = fmt::format("{} differs from the source: {}", named_title(layer.operations), layer.difference.text());
    if (layer.location) {
      found.stream = comparison.second.layers[layer.location->layer].stream;
      found.offset = layer.location->offset;
    }
  } else {
    const auto& [output, difference] = comparison.outputs.front();
    found.text = fmt::format("output {} differs from the source: {}", output, difference.text());
  }
  return {found};
}

}  // namespace

Reply check(const Arguments& arguments) {
  const Session session = open_compiled(arguments);
  std::vector<ProgramFault> faults = session.check();
  std::vector<std::string> warnings = session.warnings();
  if (faults.empty() && !arguments.source.empty()) {
    faults = departures_from_source(session, arguments, warnings);
  }
  Reply reply{.json = {{"ok", faults.empty()}, {"accelerator", session.accelerator().name}, {"faults", Json::array()}},
              .warnings = std::move(warnings),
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
