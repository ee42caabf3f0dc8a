#include "window/state/background.h"

namespace npuscope::window {

Background::~Background() {
  for (auto& [activity, running] : running_) {
    running.stop.request_stop();
  }
  pool_.waitForDone();
}

Progress Background::progress_for(const std::stop_token& stop) {
  return {stop, [this, stop, last = -1](std::string_view, std::size_t done, std::size_t total) mutable {
            const int percent = total == 0 ? 0 : static_cast<int>(100 * done / total);
            if (std::exchange(last, percent) != percent) {
              const auto report = [this, stop, percent] {
                if (!stop.stop_requested()) {
                  Q_EMIT progressed(percent);
                }
              };
              QMetaObject::invokeMethod(this, report, Qt::QueuedConnection);
            }
          }};
}

void Background::start(const QString& activity, Work work, Fail fail, Finish cancelled) {
  Running& running = running_[activity];
  running.stop.request_stop();
  running = {std::stop_source(), cancelled ? std::move(cancelled) : [fail] { fail(tr("Cancelled.")); }};
  // A layout must not queue behind a long verification, however few cores there are.
  pool_.setMaxThreadCount(std::max(pool_.maxThreadCount(), static_cast<int>(running_.size()) + 1));
  pool_.start([this, activity, stop = running.stop.get_token(), work = std::move(work), fail = std::move(fail)] {
    Finish finish;
    try {
      const Progress progress = progress_for(stop);
      progress.stop_if_asked();
      finish = work(progress);
    } catch (const std::exception& error) {
      finish = [fail, message = QString::fromUtf8(error.what())] { fail(message); };
    }
    const auto deliver = [this, activity, stop, finish = std::move(finish)] {
      if (!stop.stop_requested()) {
        running_.erase(activity);
        finish();
        Q_EMIT activities_changed();
      }
    };
    QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
  });
  Q_EMIT activities_changed();
}

void Background::abandon(const QString& activity) {
  if (auto entry = running_.extract(activity)) {
    entry.mapped().stop.request_stop();
    Q_EMIT activities_changed();
  }
}

void Background::abandon_all() {
  for (const QString& activity : activities()) {
    abandon(activity);
  }
}

void Background::cancel_all() {
  for (auto& [activity, running] : std::exchange(running_, {})) {
    running.stop.request_stop();
    running.cancelled();
  }
  Q_EMIT activities_changed();
}

QStringList Background::activities() const {
  QStringList names;
  for (const auto& [activity, running] : running_) {
    names << activity;
  }
  return names;
}

}  // namespace npuscope::window
