#pragma once

#include <QStringList>
#include <vector>

#include "graph/module.h"
#include "simulate/simulator.h"

namespace npuscope::window {

// What the model is run on.
struct Inputs {
  QStringList paths;         // one for each input; empty for seeded values
  std::vector<Frame> given;  // from those files
  std::uint64_t seed = 1;
  std::size_t frame = 0;  // the one on show. State carries over from those before it
  QString description;

  static Inputs seeded(std::uint64_t seed = 1);
  // Slow, and throws if the files do not suit the graph.
  static Inputs read(const QStringList& paths, const Graph& graph);

  // From the first frame to the one on show.
  [[nodiscard]] std::vector<Frame> frames_for(const Graph& graph) const;
  // All that were given, or else as many seeded ones as the model needs.
  [[nodiscard]] std::vector<Frame> frames_to_verify(const Graph& graph) const;
  [[nodiscard]] Frame values_for(const Graph& graph) const { return frames_for(graph).back(); }
  bool operator==(const Inputs&) const = default;
};

}  // namespace npuscope::window
