#pragma once

#include <QPushButton>
#include <QSpinBox>

#include "window/state/workspace.h"

namespace npuscope::window::values {

// Chooses what the model runs on: files or a seed, and which frame.
class InputBar : public QWidget {
 public:
  explicit InputBar(Workspace& workspace);

  // Takes up the workspace's inputs.
  void follow(bool has_state);

  std::function<void()> on_reset;

 private:
  Workspace& workspace_;
  QSpinBox* seed_ = new QSpinBox;
  QSpinBox* frame_ = new QSpinBox;
  QPushButton* reset_ = new QPushButton;
};

}  // namespace npuscope::window::values
