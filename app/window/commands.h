#pragma once

#include <QMainWindow>
#include <QTabWidget>

#include "window/state/files.h"
#include "window/state/stepper.h"

namespace npuscope::window {

// The File and Run menus and the toolbar, with the dialogs that they lead to.
class Commands : public QObject {
  Q_OBJECT

 public:
  Commands(QMainWindow& window, const QTabWidget& views, Workspace& workspace, Stepper& stepper, Files& files);

  void ask_for_model();
  // For the current theme.
  void draw_icons();

 private:
  QAction* add(QMenu& menu, const char* name, const QString& text, const QKeySequence& keys,
               const std::function<void()>& command);
  void add_switch(QMenu& menu, const char* name, const QString& text, bool Stepper::Settings::* setting);
  void add_file_menu();
  void add_run_menu();
  void add_toolbar();
  void enable_what_applies();
  void save_workspace(const QString& path);
  [[nodiscard]] TensorRef exposable_tensor() const;
  void tell_of_export(const QString& path);
  void tell_of_verification();

  QMainWindow& window_;
  const QTabWidget& views_;
  Workspace& workspace_;
  Stepper& stepper_;
  Files& files_;
  std::map<std::string, QAction*> actions_;
};

}  // namespace npuscope::window
