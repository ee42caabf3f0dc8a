#pragma once

#include <QDockWidget>
#include <QLabel>
#include <QMainWindow>
#include <QPlainTextEdit>
#include <QTabWidget>

#include "window/state/workspace.h"

namespace npuscope::window {

// Puts the views and the panels together. `workspace` must outlive it.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  explicit MainWindow(Workspace& workspace);
  ~MainWindow() override;

  // `name` is as --view spells it.
  void show_view(const QString& name);

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void add_views(QMenu& menu);
  void add_panels(QMenu& menu);
  void show_compilation();

  Workspace& workspace_;
  QLabel* failure_;
  QTabWidget* views_ = new QTabWidget;
  QTabWidget* messages_ = new QTabWidget;
  QPlainTextEdit* warnings_ = new QPlainTextEdit;
};

}  // namespace npuscope::window
