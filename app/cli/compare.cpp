#include "analysis/difference.h"
#include "base/error.h"
#include "cli/commands.h"
#include "simulate/simulator.h"

namespace npuscope::cli {

Reply compare(const Arguments& arguments) {
  const Session first = Session::open(arguments.file, arguments.options);
  const Session second = Session::open(arguments.second_file, arguments.options);
  const auto ours = make_simulator(first.stages().front().step);
  const auto theirs = make_simulator(second.stages().front().step);
  Reply reply;
  for (const auto& frame : given_or_seeded_frames(arguments, first.stages().front().step.module.main(), reply)) {
    const auto expected = at(first.name(), [&] { return ours->run(frame, Keep::outputs, {}).outputs; });
    const auto found = at(second.name(), [&] { return theirs->run(frame, Keep::outputs, {}).outputs; });
    require(expected.size() == found.size(), "{}: it has another number of outputs", second.name());
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (const auto difference = first_difference(*expected[i], *found[i])) {
        reply.found_fault = true;
        reply.line("output {}: {}", i, difference->text());
      }
    }
  }
  reply.json["ok"] = !reply.found_fault;
  return reply;
}

}  // namespace npuscope::cli
