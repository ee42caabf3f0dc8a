#pragma once

#include "analysis/compare.h"
#include "analysis/layer_costs.h"
#include "analysis/placement.h"
#include "analysis/softmax_stages.h"
#include "analysis/summary.h"
#include "analysis/timeline.h"
#include "graph/diff.h"
#include "session/session.h"

namespace npuscope::window {

// A session as far as it has run, with all that the views draw from it. Made on a worker thread, then never changed.
struct Compilation {
  Session session;
  std::string failure;           // why it stopped early, if it did
  std::vector<GraphDiff> diffs;  // for each stage, against the one before
  std::vector<std::string> warnings;
  std::optional<Placement> placement;
  std::vector<SoftmaxSite> softmaxes;
  // These need a program.
  std::optional<ProgramSummary> summary;
  Timeline timeline;  // its operations are those of the last graph()
  std::vector<LayerCost> layers;
  // For a compiled file. Once its source is given, there are labels, and each layer has its label as its note.
  std::optional<Dataflow> flow;
  std::optional<Session> source;
  std::vector<LayerLabel> labels;

  [[nodiscard]] std::span<const Stage> stages() const { return session.stages(); }
  // For a compiled file, the recovered one.
  [[nodiscard]] const Graph& graph(std::size_t stage) const {
    return flow ? flow->graph : stages()[stage].step.module.main();
  }
  [[nodiscard]] const Graph& last_graph() const { return graph(stages().size() - 1); }
  // As imported: the source, for a compiled file that was given one.
  [[nodiscard]] const Module& source_module() const {
    return (source ? *source : session).stages().front().step.module;
  }
  [[nodiscard]] ComparedFile as_given() const { return {session.name(), stages().front().step}; }
  [[nodiscard]] ComparedFile as_compiled() const { return {session.name(), stages().back().step}; }
  [[nodiscard]] bool has_run_all() const { return stages().size() > session.pipeline().size(); }
};

using CompilationRef = std::shared_ptr<const Compilation>;

// Runs no pass.
CompilationRef analysed(Session session, std::string failure = {});

// Runs every pass, or those before the one that fails.
CompilationRef compiled(Session session, const Progress& progress);

// A compiled file, with its layers named after the operators of its source.
CompilationRef labelled(const Compilation& file, Session source, std::vector<LayerLabel> labels);

}  // namespace npuscope::window
