#include "analysis/listing.h"
#include "cli/commands.h"
#include "session/pipeline.h"

namespace npuscope::cli {

Reply list_passes(const Arguments& arguments) {
  Reply reply;
  for (const Pass& pass : pipeline_for(arguments.options)) {
    reply.json["passes"].push_back({{"name", pass.name}, {"summary", pass.summary}, {"required", pass.is_required}});
    reply.line("{:29} {}", pass.name, pass.summary);
  }
  return reply;
}

Reply print(const Arguments& arguments) {
  Session session = Session::open(arguments.file, arguments.options);
  const Stage& stage = chosen_stage(session, arguments);
  Reply reply{.text = listing_of(stage.step), .warnings = session.warnings()};
  if (arguments.json) {
    reply.json = {{"after", stage.pass}, {"text", reply.text}};
  }
  return reply;
}

}  // namespace npuscope::cli
