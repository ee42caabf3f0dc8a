#pragma once

#include <QDockWidget>
#include <QLabel>
#include <QMainWindow>
#include <QPlainTextEdit>
#include <QTabWidget>

#include "window/state/files.h"
#include "window/state/stepper.h"

namespace npuscope::window {

class Commands;

// Puts the views and the panels together. `workspace` must outlive it.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  explicit MainWindow(Workspace& workspace);
  ~MainWindow() override;

  // `name` is as --view spells it.
  void show_view(const QString& name);
  [[nodiscard]] Files& files() { return files_; }
  // The window's place, its docks and its settings, from one run to the next.
  void restore_habits();
  void save_habits() const;

 protected:
  void changeEvent(QEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void add_views(QMenu& menu);
  void add_panels(QMenu& menu);
  void add_themes(QMenu& menu);
  void add_help();
  void follow_theme();
  void show_compilation();

  Workspace& workspace_;
  Stepper stepper_{workspace_};
  Files files_{workspace_};
  Commands* commands_ = nullptr;
  QLabel* failure_;
  QTabWidget* views_ = new QTabWidget;
  QTabWidget* messages_ = new QTabWidget;
  QPlainTextEdit* warnings_ = new QPlainTextEdit;
};

}  // namespace npuscope::window
