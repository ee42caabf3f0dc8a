#include "window/state/background.h"

namespace npuscope::window {

Background::Background() { connect(this, &Background::posted, this, &Background::take_message, Qt::QueuedConnection); }

Background::~Background() {
  for (auto& [activity, running] : running_) {
    running.stop.request_stop();
  }
  threads_.clear();
}

void Background::post(Finish message) {
  const std::scoped_lock lock(mutex_);
  messages_.push_back(std::move(message));
  Q_EMIT posted(QPrivateSignal());
}

void Background::take_message() {
  std::unique_lock lock(mutex_);
  const Finish message = std::move(messages_.front());
  messages_.pop_front();
  lock.unlock();
  message();
}

void Background::spawn(std::function<Finish()> job) {
  const auto thread = threads_.emplace(threads_.end());
  *thread = std::jthread([this, thread, job = std::move(job)]() mutable {
    // What the job holds is freed here, before the GUI thread waits for this one to end.
    Finish finish = std::exchange(job, {})();
    post([this, thread, finish = std::move(finish)] {
      threads_.erase(thread);
      if (finish) {
        finish();
      }
    });
  });
}

void Background::start_unseen(std::function<void()> work) {
  spawn([work = std::move(work)] {
    work();
    return Finish();
  });
}

Progress Background::progress_for(const std::stop_token& stop) {
  return {stop, [this, stop, last = -1](std::string_view, std::size_t done, std::size_t total) mutable {
            const int percent = total == 0 ? 0 : static_cast<int>(100 * done / total);
            if (std::exchange(last, percent) != percent) {
              post([this, stop, percent] {
                if (!stop.stop_requested()) {
                  Q_EMIT progressed(percent);
                }
              });
            }
          }};
}

void Background::start(const QString& activity, Work work, Fail fail, Finish cancelled) {
  Running& running = running_[activity];
  running.stop.request_stop();
  running = {std::stop_source(), cancelled ? std::move(cancelled) : [fail] { fail(tr("Cancelled.")); }};
  spawn([this, activity, stop = running.stop.get_token(), work = std::move(work), fail = std::move(fail)]() -> Finish {
    Finish finish;
    try {
      const Progress progress = progress_for(stop);
      progress.stop_if_asked();
      finish = work(progress);
    } catch (const std::exception& error) {
      finish = [fail, message = QString::fromUtf8(error.what())] { fail(message); };
    }
    if (stop.stop_requested()) {
      return {};
    }
    return [this, activity, stop, finish = std::move(finish)] {
      if (!stop.stop_requested()) {
        running_.erase(activity);
        finish();
        Q_EMIT activities_changed();
      }
    };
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
