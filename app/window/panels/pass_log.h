#pragma once

#include <QLabel>

#include "window/state/stepper.h"
#include "window/widgets/grid.h"

namespace npuscope::window {

// What the current pass did, and what it declined and why.
class PassLog : public QWidget {
  Q_OBJECT

 public:
  PassLog(Workspace& workspace, const Stepper& stepper);

 private:
  void fill();

  Workspace& workspace_;
  QLabel* summary_;
  Grid* lines_ = new Grid("pass_log");
};

}  // namespace npuscope::window
