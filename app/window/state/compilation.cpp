#include "window/state/compilation.h"

namespace npuscope::window {

namespace {

void link_to_layers(Compilation& model) {
  if (!model.flow) {
    return;
  }
  const Dataflow& flow = *model.flow;
  auto on_cpu = flow.graph.operations.begin();
  for (TimelineEntry& entry : model.timeline.entries) {
    if (entry.job) {
      const std::size_t layer = flow.job_layers[entry.stream][entry.index];
      entry.operation = layer < flow.layers.size() ? flow.graph.operations[layer] : nullptr;
    } else {
      on_cpu = std::find_if(on_cpu, flow.graph.operations.end(),
                            [&](const OperationRef& layer) { return !flow.layers[layer->id].stream; });
      entry.operation = on_cpu == flow.graph.operations.end() ? nullptr : *on_cpu++;
    }
  }
}

}  // namespace

CompilationRef labelled(const Compilation& file, Session source, std::vector<LayerLabel> labels) {
  Compilation result = file;
  for (OperationRef& layer : result.flow->graph.operations) {
    if (const Operations& sources = labels.at(layer->id).operations; !sources.empty()) {
      Operation named = *layer;
      named.note = title_of(sources);
      layer = share(std::move(named));
    }
  }
  link_to_layers(result);
  result.layers = layer_costs(result.timeline, *result.flow, labels);
  result.source = std::move(source);
  result.labels = std::move(labels);
  return std::make_shared<const Compilation>(std::move(result));
}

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
  if (result.session.is_compiled_file()) {
    result.flow = recover_dataflow(last.module);
  }
  result.softmaxes = find_softmaxes(stages);
  if (last.program) {
    result.summary = summarize(*last.program, result.session.memory_system());
    result.timeline = timeline_of(last, result.session.memory_system());
    result.layers =
        result.flow ? layer_costs(result.timeline, *result.flow) : layer_costs(result.timeline, result.graph(0));
    link_to_layers(result);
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
