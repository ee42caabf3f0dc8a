#pragma once

#include <QTreeWidget>

#include "window/state/workspace.h"

namespace npuscope::window {

// The pipeline, with what each pass did. Its current row is the current step.
class PassList : public QTreeWidget {
  Q_OBJECT

 public:
  explicit PassList(Workspace& workspace);

 private:
  void fill();
  void show_step();

  Workspace& workspace_;
};

}  // namespace npuscope::window
