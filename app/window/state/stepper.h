#pragma once

#include "window/state/workspace.h"

namespace npuscope::window {

// True if a pass changed nothing and declined nothing.
bool is_idle(const Compilation& model, std::size_t step);

// The ways to move through a compilation.
class Stepper : public QObject {
  Q_OBJECT

 public:
  struct Settings {
    bool hides_idle_passes = true;
    bool breaks_on_selection = false;  // run() stops at a rewrite that touches the selected operator
    bool breaks_on_number = false;     // and at a pass that changes a number

    bool operator==(const Settings&) const = default;
  };

  explicit Stepper(Workspace& workspace) : workspace_(workspace) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }
  void set(const Settings& settings);

  void forward();
  void back();
  void next_rewrite();
  void previous_rewrite();
  void next_change();
  void run();

 Q_SIGNALS:
  void settings_changed();
  // Why run() stopped where it did.
  void stopped(const QString& why);

 private:
  [[nodiscard]] bool is_skipped(std::size_t step) const;
  [[nodiscard]] std::optional<Position> next_touch() const;
  void stop_at_touch_or_end(const std::optional<Position>& touch);

  Workspace& workspace_;
  Settings settings_;
};

}  // namespace npuscope::window
