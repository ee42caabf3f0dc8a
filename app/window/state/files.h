#pragma once

#include <QFileSystemWatcher>
#include <QTimer>

#include "window/state/workspace.h"

namespace npuscope::window {

// Opens models and workspace files, remembers the recent ones, and reads the model again when it changes on disk.
class Files : public QObject {
  Q_OBJECT

 public:
  explicit Files(Workspace& workspace);

  void open(const QString& path);
  // The latest first.
  [[nodiscard]] static QStringList recent();
  void remember(const QString& path);
  // For a screenshot, which leaves no trace.
  void remember_nothing() { remembers_ = false; }

 Q_SIGNALS:
  void recent_changed();

 private:
  void watch();

  Workspace& workspace_;
  QFileSystemWatcher watcher_;
  QTimer settling_;
  QString opening_;  // the workspace file that named the model, if one did
  bool remembers_ = true;
};

}  // namespace npuscope::window
