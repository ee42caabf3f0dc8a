#pragma once

#include <QLabel>

#include "window/state/workspace.h"
#include "window/widgets/grid.h"

namespace npuscope::window {

// What the current pass did, and what it declined and why.
class PassLog : public QWidget {
  Q_OBJECT

 public:
  explicit PassLog(Workspace& workspace);

 private:
  void fill();

  Workspace& workspace_;
  QLabel* summary_;
  Grid* lines_ = new Grid("pass_log");
  Operations subjects_;  // of each line
};

}  // namespace npuscope::window
