#pragma once

#include <QTimer>

#include "window/state/workspace.h"

namespace npuscope::window {

// Does each thing in turn, once no work is left from the one before and the widgets have settled. It gives up at the
// first failure, which it reports under `failure`, and then deletes itself.
class Sequence : public QTimer {
 public:
  Sequence(Workspace& workspace, QString failure, std::vector<std::function<void()>> steps);

  // True while any is at work on `workspace`.
  static bool is_running(const Workspace& workspace);

 private:
  void advance();
  void finish();

  Workspace& workspace_;
  QString failure_;
  std::vector<std::function<void()>> steps_;
  std::size_t next_ = 0;
  bool was_idle_ = false;
};

}  // namespace npuscope::window
