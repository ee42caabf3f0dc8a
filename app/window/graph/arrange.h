#pragma once

#include "base/progress.h"
#include "window/graph/drawing.h"

namespace npuscope::window {

// Places the nodes and routes the edges with npuscope-layout, and waits for it. If that program is missing, dies or is
// too slow, the nodes are stacked in running order and the drawing says why.
void arrange(Drawing& drawing, const Progress& progress);

}  // namespace npuscope::window
