#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QStackedWidget>

#include "window/state/workspace.h"

namespace npuscope::window {

// One tab of the window. It follows the workspace only while it can be seen, and says why when it has nothing to show.
class View : public QStackedWidget {
  Q_OBJECT

 public:
  // `name` is as --view spells it.
  View(const char* name, Workspace& workspace);

  // Empty while there is content.
  [[nodiscard]] QString message() const { return currentWidget() == message_ ? message_->text() : QString(); }

 protected:
  // Takes up a new compilation. Returns why there is nothing to show, or an empty string.
  virtual QString load() = 0;
  // Takes up whatever else in the workspace may have changed. Called only if there is content.
  virtual void follow() = 0;

  [[nodiscard]] Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const Compilation& compilation() const { return *loaded_; }
  [[nodiscard]] const CompilationRef& shared_compilation() const { return loaded_; }
  [[nodiscard]] QVBoxLayout& content() const { return *content_; }
  // Why the passes have not all run; empty if they have.
  [[nodiscard]] QString why_unfinished() const;
  // Takes the content's place; an empty one brings it back.
  void show_message(const QString& text);

  void showEvent(QShowEvent* event) override;

 private:
  void refresh();

  Workspace& workspace_;
  CompilationRef loaded_;
  bool has_content_ = false;
  QLabel* message_;
  QVBoxLayout* content_;
};

}  // namespace npuscope::window
