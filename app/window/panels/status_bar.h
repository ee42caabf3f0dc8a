#pragma once

#include <QLabel>
#include <QProgressBar>
#include <QStatusBar>
#include <QToolButton>

#include "window/state/workspace.h"

namespace npuscope::window {

// What the model costs, whether it was verified, and the work in progress.
class StatusBar : public QStatusBar {
  Q_OBJECT

 public:
  explicit StatusBar(Workspace& workspace);

 Q_SIGNALS:
  void warnings_wanted();

 private:
  void show_figures();
  void show_activities();

  Workspace& workspace_;
  QLabel* figures_;
  QToolButton* warnings_ = new QToolButton;
  QLabel* activity_ = new QLabel;
  QProgressBar* progress_ = new QProgressBar;
  // Of the open file's compilation before this one, and of this one.
  std::optional<ProgramSummary> earlier_;
  std::optional<ProgramSummary> current_;
  QToolButton* cancel_ = new QToolButton;
};

}  // namespace npuscope::window
