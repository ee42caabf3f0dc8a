#include "window/state/sequence.h"

#include <algorithm>
#include <utility>

namespace npuscope::window {

Sequence::Sequence(Workspace& workspace, QString failure, std::vector<std::function<void()>> steps)
    : QTimer(&workspace), workspace_(workspace), failure_(std::move(failure)), steps_(std::move(steps)) {
  connect(this, &QTimer::timeout, this, &Sequence::advance);
  connect(&workspace, &Workspace::failed, this, &Sequence::finish);
  start(10);
}

bool Sequence::is_running(const Workspace& workspace) {
  return std::ranges::any_of(workspace.findChildren<QTimer*>(Qt::FindDirectChildrenOnly), &QTimer::isActive);
}

void Sequence::finish() {
  stop();
  deleteLater();
}

void Sequence::advance() {
  // One that started earlier goes first.
  const QList<QTimer*> all = workspace_.findChildren<QTimer*>(Qt::FindDirectChildrenOnly);
  const bool is_idle = !workspace_.background().is_busy() && *std::ranges::find_if(all, &QTimer::isActive) == this;
  if (!std::exchange(was_idle_, is_idle) || !is_idle) {
    return;
  }
  if (next_ == steps_.size() || !workspace_.compilation()) {
    finish();
    return;
  }
  was_idle_ = false;
  try {
    steps_[next_++]();
  } catch (const std::exception& error) {
    Q_EMIT workspace_.failed(failure_, error.what());
  }
}

}  // namespace npuscope::window
