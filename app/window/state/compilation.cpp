#include "window/state/compilation.h"

namespace npuscope::window {

CompilationRef analysed(Session session, std::string failure) {
  Compilation result{std::move(session), std::move(failure)};
  const std::span<const Stage> stages = result.stages();
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    result.diffs.push_back(stage == 0 ? GraphDiff() : diff(result.graph(stage - 1), result.graph(stage)));
    if (stages[stage].pass == "place") {
      result.placement = placement_of(stages[stage].step.module);
    }
  }
  result.warnings = result.session.warnings();
  const Step& last = stages.back().step;
  result.tables = table_errors(last.module.main());
  result.softmaxes = find_softmaxes(stages);
  if (last.program) {
    result.summary = summarize(*last.program, result.session.memory_system());
    result.timeline = timeline_of(last, result.session.memory_system());
    result.layers = layer_costs(result.timeline, result.graph(0));
  }
  return std::make_shared<const Compilation>(std::move(result));
}

CompilationRef compiled(Session session, const Progress& progress) {
  std::string failure;
  try {
    session.run_all(progress);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    failure = error.what();
  }
  return analysed(std::move(session), std::move(failure));
}

}  // namespace npuscope::window
