#pragma once

#include <QWidget>

#include "window/state/workspace.h"

namespace npuscope::window {

// The target flags that the toolbar has no room for. Accepting it compiles the model again. Returns at once.
void ask_for_options(QWidget& parent, Workspace& workspace);

}  // namespace npuscope::window
