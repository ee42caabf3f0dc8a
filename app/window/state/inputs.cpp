#include "window/state/inputs.h"

#include <QFileInfo>

#include "base/error.h"
#include "base/text.h"
#include "formats/input_file.h"
#include "simulate/simulator.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {

Inputs Inputs::seeded(std::uint64_t seed) {
  return {.seed = seed, .description = seed == 1 ? QObject::tr("seeded inputs") : QObject::tr("seed %1").arg(seed)};
}

Inputs Inputs::read(const QStringList& paths, const Graph& graph) {
  require(paths.size() == std::ssize(graph.inputs), "the model takes {}, not {}",
          count_of(std::ssize(graph.inputs), "input"), paths.size());
  Inputs loaded{.paths = paths, .given = {{}}};
  QStringList names;
  for (qsizetype i = 0; i < paths.size(); ++i) {
    std::vector<std::string> notes;
    loaded.given.front().push_back(read_input_file(native(paths[i]), *graph.inputs[i], false, notes).front());
    names << QFileInfo(paths[i]).fileName() + (notes.empty() ? QString() : QObject::tr(" (quantised)"));
  }
  loaded.description = names.join(", ");
  return loaded;
}

std::vector<Frame> Inputs::frames_for(const Graph& graph) const {
  std::vector<Frame> frames;
  frames.reserve(frame + 1);
  for (std::size_t i = 0; i <= frame; ++i) {
    frames.push_back(given.empty() ? random_inputs(graph, seed + i) : given.at(i));
  }
  return frames;
}

}  // namespace npuscope::window
