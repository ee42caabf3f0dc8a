#pragma once

#include "window/state/compilation.h"

namespace npuscope::window {

// Where the user stands in a compilation: after a pass, or after one of its rewrites.
struct Position {
  std::size_t step = 0;
  std::optional<std::size_t> rewrite;

  bool operator==(const Position&) const = default;
};

// What the last pass, or the last rewrite, did.
struct Scene {
  std::shared_ptr<const Graph> before;  // null for the import
  std::shared_ptr<const Graph> after;
  std::shared_ptr<const Step> step;  // to simulate; but for a compiled file, its main graph is `after`
  GraphDiff diff;
};

Scene scene_at(const CompilationRef& compilation, const Position& position);

}  // namespace npuscope::window
