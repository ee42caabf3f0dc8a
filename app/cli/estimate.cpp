#include "base/error.h"
#include "cli/commands.h"

namespace npuscope::cli {

Reply estimate(const Arguments& arguments) {
  const Session session = open_compiled(arguments);
  Reply reply{.warnings = session.warnings()};
  const ProgramSummary summary =
      at(session.name(), [&] { return summarize(*session.stages().front().step.program, session.memory_system()); });
  add_summary(summary, session.memory_system(), reply);
  reply.json.update({{"npu_operators", summary.kernels}, {"cpu_operators", summary.cpu_operations.size()}});
  return reply;
}

}  // namespace npuscope::cli
