#include "window/state/inputs.h"

#include <QFileInfo>

#include "analysis/runnable.h"
#include "analysis/verify.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/image.h"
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
  // Without state, raw bytes of several times the size are more likely of the wrong type than a sequence.
  const FrameCount count = has_state(graph) ? FrameCount::as_shaped_or_sized : FrameCount::as_shaped;
  QStringList names;
  for (qsizetype i = 0; i < paths.size(); ++i) {
    const std::filesystem::path path = native(paths[i]);
    std::vector<std::string> notes;
    const std::vector<ArrayRef> frames = read_input_file(path, *graph.inputs[i], count, notes);
    require(i == 0 || frames.size() == loaded.given.size(), "{}: it has {}, but {} has {}", path.string(),
            count_of(std::ssize(frames), "frame"), native(paths[0]).string(), loaded.given.size());
    loaded.given.resize(frames.size());
    for (std::size_t frame = 0; frame < frames.size(); ++frame) {
      loaded.given[frame].push_back(frames[frame]);
    }
    QStringList remarks;
    if (frames.size() > 1) {
      remarks << QObject::tr("%1 frames").arg(frames.size());
    }
    if (!notes.empty()) {
      remarks << (image::is_picture(path) ? to_qt(notes.front().substr((path.string() + ": ").size()))
                                          : QObject::tr("quantised"));
    }
    names << QFileInfo(paths[i]).fileName() + (remarks.empty() ? QString() : " (" + remarks.join(", ") + ")");
  }
  loaded.description = names.join(", ");
  return loaded;
}

std::vector<Frame> Inputs::frames_for(const Graph& graph) const {
  std::vector<Frame> frames;
  frames.reserve(frame + 1);
  for (std::size_t i = 0; i <= frame; ++i) {
    frames.push_back(given.empty() ? random_inputs(graph, seed + i) : given[i % given.size()]);
  }
  return frames;
}

std::vector<Frame> Inputs::frames_to_verify(const Graph& graph) const {
  return given.empty() ? seeded_frames(graph, seed) : given;
}

}  // namespace npuscope::window
