#pragma once

#include <QFileDialog>
#include <QMainWindow>

#include "window/state/workspace.h"

namespace npuscope::window {

// The File and Run menus and the toolbar, with the dialogs that they lead to.
class Commands : public QObject {
  Q_OBJECT

 public:
  Commands(QMainWindow& window, Workspace& workspace);

 private:
  QAction* add(QMenu& menu, const char* name, const QString& text, const QKeySequence& keys,
               const std::function<void()>& command);
  void add_file_menu();
  void add_run_menu();
  void add_toolbar();
  void enable_what_applies();
  QFileDialog* file_dialog(const QString& title, const QStringList& filters);
  void ask_for_model();
  void ask_for_inputs();
  void ask_where_to_export();
  void tell_of_export(const QString& path);
  void tell_of_verification();

  QMainWindow& window_;
  Workspace& workspace_;
  std::map<std::string, QAction*> actions_;
};

}  // namespace npuscope::window
