#include "driver.h"

#include <QAbstractButton>
#include <QAction>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QTabBar>
#include <QTest>
#include <QTreeWidget>

#include "base/error.h"
#include "window/state/sequence.h"
#include "window/views/view.h"
#include "window/widgets/box_chart.h"

namespace npuscope::window {
namespace {

// Only so that a hang ends.
constexpr int patience_milliseconds = 240'000;

void collect_rows(const QAbstractItemModel& model, const QModelIndex& parent, QStringList& rows) {
  for (int row = 0; row < model.rowCount(parent); ++row) {
    QStringList cells;
    for (int column = 0; column < model.columnCount(parent); ++column) {
      cells << model.index(row, column, parent).data().toString();
    }
    rows << cells.join(" | ");
    collect_rows(model, model.index(row, 0, parent), rows);
  }
}

void click(QAbstractItemView& view, const QModelIndex& index) {
  require(index.isValid() && view.isVisible(), "there is no such row to click in '{}'",
          view.objectName().toStdString());
  view.scrollTo(index);
  QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
}

}  // namespace

Driver::Driver(const Options& options) : workspace_(options) {
  window_.show();
  require(QTest::qWaitForWindowExposed(&window_), "the window did not appear");
}

QStringList Driver::rows(const QString& name) const {
  QStringList all;
  collect_rows(*find<QAbstractItemView>(name).model(), {}, all);
  return all;
}

QString Driver::view() const { return find<QTabWidget>("views").currentWidget()->objectName(); }

QString Driver::view_message() const {
  return qobject_cast<View*>(find<QTabWidget>("views").currentWidget())->message();
}

QStringList Driver::nodes(const QString& canvas, Change change) const {
  const auto& shown = find<Canvas>(canvas);
  QStringList titles;
  for (std::size_t node = 0; shown.isVisible() && node < shown.drawing().nodes.size(); ++node) {
    if (shown.change_of(node) == change) {
      titles << shown.drawing().nodes[node].title;
    }
  }
  return titles;
}

void Driver::settle() {
  QCoreApplication::processEvents();
  require(QTest::qWaitFor([&] { return !workspace_.background().is_busy() && !Sequence::is_running(workspace_); },
                          patience_milliseconds),
          "the window stays busy");
  QCoreApplication::processEvents();
  QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

void Driver::trigger(const QString& action) {
  require(find<QAction>(action).isEnabled(), "'{}' is disabled", action.toStdString());
  find<QAction>(action).trigger();
  settle();
}

void Driver::choose_file(const QString& action, const QString& path) {
  trigger(action);
  choose_file(path);
}

void Driver::press(const QString& button) {
  auto& found = find<QAbstractButton>(button);
  require(found.isEnabled() && found.isVisible(), "'{}' cannot be pressed", button.toStdString());
  found.click();
  settle();
}

void Driver::type(const QString& field, const QString& text) {
  auto& found = find<QWidget>(field);
  require(found.isEnabled() && found.isVisible(), "'{}' cannot be typed in", field.toStdString());
  QTest::keyClick(&found, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&found, Qt::Key_Delete);
  QTest::keyClicks(&found, text);
  QTest::keyClick(&found, Qt::Key_Return);
  settle();
}

void Driver::choose_file(const QString& path) {
  QDialog& dialog = find<QFileDialog>();
  find<QLineEdit>("fileNameEdit").setText(path);
  // Where the file exists, the dialog would ask first.
  find<QFileDialog>().setOption(QFileDialog::DontConfirmOverwrite);
  dialog.accept();
  settle();
}

void Driver::drop(const QString& path) {
  QMimeData dragged;
  dragged.setUrls({QUrl::fromLocalFile(path)});
  const QPoint middle = window_.rect().center();
  QDragEnterEvent enter(middle, Qt::CopyAction, &dragged, Qt::LeftButton, {});
  QCoreApplication::sendEvent(&window_, &enter);
  require(enter.isAccepted(), "the window refuses the file");
  QDropEvent release(middle, Qt::CopyAction, &dragged, Qt::LeftButton, {});
  QCoreApplication::sendEvent(&window_, &release);
  settle();
}

void Driver::show_tab(const QString& title) {
  QTabBar* tabs = find<QTabWidget>("views").tabBar();
  for (int tab = 0; tab < tabs->count(); ++tab) {
    if (tabs->tabText(tab) == title) {
      QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(tab).center());
    }
  }
  require(tabs->tabText(tabs->currentIndex()) == title, "there is no tab '{}'", title.toStdString());
  settle();
}

void Driver::choose(const QString& combo_box, const QString& item) {
  auto& box = find<QComboBox>(combo_box);
  const int index = box.findText(item, Qt::MatchStartsWith);
  require(index >= 0 && box.isEnabled(), "'{}' is not offered", item.toStdString());
  box.setCurrentIndex(index);
  Q_EMIT box.activated(index);
  settle();
}

void Driver::click_row(const QString& name, int row, int column) {
  auto& view = find<QAbstractItemView>(name);
  click(view, view.model()->index(row, column));
  settle();
}

void Driver::click_pass(const QString& pass) {
  auto& tree = find<QTreeWidget>("passes");
  click(tree, tree.indexFromItem(tree.findItems(pass, Qt::MatchExactly).value(0), 1));
  settle();
}

void Driver::click_node(const QString& canvas, const QString& title) {
  auto& shown = find<Canvas>(canvas);
  const std::vector<Drawing::Node>& all = shown.drawing().nodes;
  const std::size_t node = std::ranges::find(all, title, &Drawing::Node::title) - all.begin();
  require(node < all.size() && shown.isVisible(), "no node '{}' is drawn", title.toStdString());
  shown.go_to(node);
  QTest::mouseClick(&shown, Qt::LeftButton, {}, shown.pixels_of(node).center().toPoint());
  settle();
}

void Driver::click_box(const QString& chart, std::size_t box) {
  auto& shown = find<BoxChart>(chart);
  require(shown.isVisible(), "'{}' is not shown", chart.toStdString());
  QTest::mouseClick(&shown, Qt::LeftButton, {}, shown.pixels_of(box).center().toPoint());
  settle();
}

void Driver::click_property(const QString& value) {
  auto& tree = find<QTreeWidget>("properties");
  click(tree, tree.indexFromItem(tree.findItems(value, Qt::MatchRecursive, 1).value(0), 1));
  settle();
}

QStringList Driver::take_dialogs() {
  QStringList texts;
  for (QMessageBox* box : window_.findChildren<QMessageBox*>()) {
    require(box->textFormat() == Qt::PlainText, "a dialog may take its text for HTML");
    texts << box->text();
    box->accept();
  }
  settle();
  return texts;
}

}  // namespace npuscope::window
