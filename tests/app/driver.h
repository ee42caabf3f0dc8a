#pragma once

#include <QAbstractItemView>
#include <QComboBox>
#include <stdexcept>

#include "window/graph/canvas.h"
#include "window/main_window.h"
#include "window/widgets/plot.h"

namespace npuscope::window {

// The real window, worked through its widgets. Each action returns once the window has no work left.
// Whatever cannot be done throws, which fails the test.
class Driver {
 public:
  explicit Driver(const Options& options = {});

  template <class T>
  T& find(const QString& name = {}) const {
    T* found = window_.findChild<T*>(name);
    if (found == nullptr) {
      throw std::runtime_error("the window has no '" + name.toStdString() + "'");
    }
    return *found;
  }

  [[nodiscard]] Workspace& workspace() { return workspace_; }
  [[nodiscard]] MainWindow& window() { return window_; }
  [[nodiscard]] QString title() const { return window_.windowTitle(); }
  [[nodiscard]] QString label(const QString& name) const { return find<QLabel>(name).text(); }
  // Every cell of a list, table or tree: a line for each row, with " | " between columns.
  [[nodiscard]] QStringList rows(const QString& name) const;
  // As --view spells it.
  [[nodiscard]] QString view() const;
  // Why the current view is empty.
  [[nodiscard]] QString view_message() const;
  // The titles of the nodes that are drawn with this change.
  [[nodiscard]] QStringList nodes(const QString& canvas, Change change) const;

  void settle();
  void trigger(const QString& action);
  // For an action that opens a file dialog.
  void choose_file(const QString& action, const QString& path);
  // For a file dialog that is open.
  void choose_file(const QString& path);
  void press(const QString& button);
  // Replaces a field's text, and presses Enter.
  void type(const QString& field, const QString& text);
  void drop(const QString& path);
  void show_tab(const QString& title);
  void choose(const QString& combo_box, const QString& item);
  void click_row(const QString& name, int row, int column = 0);
  void click_pass(const QString& pass);
  void click_node(const QString& canvas, const QString& title);
  void click_box(const QString& chart, std::size_t box);
  void click_property(const QString& value);
  // Closes every message box, and returns their texts.
  QStringList take_dialogs();

 private:
  Workspace workspace_;
  MainWindow window_{workspace_};
};

}  // namespace npuscope::window
