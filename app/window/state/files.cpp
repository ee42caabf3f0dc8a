#include "window/state/files.h"

#include <QFileInfo>
#include <QSettings>
#include <utility>

#include "window/state/workspace_file.h"

namespace npuscope::window {
namespace {

constexpr int most_recent = 8;
// A converter may take several writes, or remove the file first.
constexpr int settling_milliseconds = 400;

}  // namespace

Files::Files(Workspace& workspace) : workspace_(workspace) {
  settling_.setSingleShot(true);
  settling_.setInterval(settling_milliseconds);
  connect(&workspace, &Workspace::opened, this, [this] {
    settling_.stop();
    watch();
    workspace_.note_files("workspace", {opening_});
    remember(opening_.isEmpty() ? workspace_.path() : std::exchange(opening_, {}));
  });
  connect(&watcher_, &QFileSystemWatcher::fileChanged, &settling_, qOverload<>(&QTimer::start));
  // A file that is removed is watched no longer, and only its folder tells of its return.
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, [this] {
    if (watcher_.files().empty()) {
      settling_.start();
    }
  });
  connect(&settling_, &QTimer::timeout, this, [this] {
    if (QFileInfo::exists(workspace_.path())) {
      watch();
      workspace_.reload();
    }
  });
}

void Files::open(const QString& path) {
  opening_ = is_workspace_file(path) ? path : QString();
  opening_.isEmpty() ? workspace_.open(path) : restore_workspace(workspace_, path);
}

void Files::watch() {
  if (const QStringList watched = watcher_.files() + watcher_.directories(); !watched.empty()) {
    watcher_.removePaths(watched);
  }
  if (const QFileInfo model(workspace_.path()); model.isNativePath()) {
    watcher_.addPaths({model.absoluteFilePath(), model.absolutePath()});
  }
}

QStringList Files::recent() { return QSettings().value("recent").toStringList(); }

void Files::remember(const QString& path) {
  if (const QFileInfo file(path); remembers_ && file.isNativePath()) {
    QStringList paths = recent();
    paths.removeAll(file.absoluteFilePath());
    paths.prepend(file.absoluteFilePath());
    QSettings().setValue("recent", paths.mid(0, most_recent));
    Q_EMIT recent_changed();
  }
}

}  // namespace npuscope::window
