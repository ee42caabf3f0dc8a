#pragma once

#include <QObject>
#include <QStringList>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "base/progress.h"

namespace npuscope::window {

// Runs slow work on other threads, and hands the results back on the GUI thread.
class Background : public QObject {
  Q_OBJECT

 public:
  // Work touches only what it has copied. It returns what is to be done with its result, on the GUI thread.
  using Finish = std::function<void()>;
  using Work = std::function<Finish(const Progress&)>;
  using Fail = std::function<void(const QString& message)>;

  Background();
  ~Background() override;

  // Takes the place of any work of the same name, which the user sees. `fail` hears of errors; `cancelled`, or else
  // `fail`, hears of cancel_all().
  void start(const QString& activity, Work work, Fail fail, Finish cancelled = {});
  // For work that the user did not ask for, and so does not see. It must not throw.
  void start_unseen(std::function<void()> work);
  // These two call nothing back.
  void abandon(const QString& activity);
  void abandon_all();
  void cancel_all();

  [[nodiscard]] bool is_busy() const { return !running_.empty(); }
  // Not even unseen or abandoned work is left.
  [[nodiscard]] bool is_quiet() const { return threads_.empty(); }
  [[nodiscard]] bool is_running(const QString& activity) const { return running_.contains(activity); }
  [[nodiscard]] QStringList activities() const;

 Q_SIGNALS:
  void activities_changed();
  void progressed(int percent);
  void posted(QPrivateSignal);

 private:
  struct Running {
    std::stop_source stop;
    Finish cancelled;
  };

  Progress progress_for(const std::stop_token& stop);
  void spawn(std::function<Finish()> job);
  // From any thread to the GUI thread.
  void post(Finish message);
  void take_message();

  std::map<QString, Running> running_;
  // One for each piece of work, so that a layout never queues behind a long verification.
  std::list<std::jthread> threads_;
  std::mutex mutex_;  // guards the messages
  std::deque<Finish> messages_;
};

}  // namespace npuscope::window
