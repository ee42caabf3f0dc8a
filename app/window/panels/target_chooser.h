#pragma once

#include <QComboBox>

#include "window/state/workspace.h"

namespace npuscope::window {

// The accelerator, the system, the memory mode and the goal. A choice compiles the model again.
class TargetChooser : public QWidget {
  Q_OBJECT

 public:
  explicit TargetChooser(Workspace& workspace);

 private:
  void show_target();
  void choose();

  Workspace& workspace_;
  QComboBox* accelerator_ = new QComboBox;
  QComboBox* system_ = new QComboBox;
  QComboBox* memory_ = new QComboBox;
  QComboBox* goal_ = new QComboBox;
  bool is_pending_ = false;
};

}  // namespace npuscope::window
