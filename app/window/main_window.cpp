#include "window/main_window.h"

#include <QDropEvent>
#include <QMenuBar>
#include <QMimeData>

#include "base/text.h"
#include "window/commands.h"
#include "window/panels/inspector.h"
#include "window/panels/pass_list.h"
#include "window/panels/pass_log.h"
#include "window/panels/status_bar.h"
#include "window/views/graph_view.h"
#include "window/views/memory_view.h"
#include "window/views/report_view.h"
#include "window/views/softmax_view.h"
#include "window/views/tables_view.h"
#include "window/views/timeline_view.h"
#include "window/views/values_view.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

// Empty unless exactly one local file is being dragged.
QString dragged_file(const QDropEvent& event) {
  const QList<QUrl> urls = event.mimeData()->urls();
  return urls.size() == 1 ? urls.front().toLocalFile() : QString();
}

}  // namespace

MainWindow::MainWindow(Workspace& workspace) : workspace_(workspace), failure_(plain_label("failure")) {
  setWindowTitle("npuscope");
  setWindowIcon(QIcon(":/npuscope.svg"));
  setAcceptDrops(true);
  resize(1366, 768);
  new Commands(*this, workspace);
  QMenu& menu = *menuBar()->addMenu(tr("&View"));
  add_views(menu);
  menu.addSeparator();
  add_panels(menu);
  connect(&workspace, &Workspace::compilation_changed, this, &MainWindow::show_compilation);
  connect(&workspace, &Workspace::view_wanted, this, &MainWindow::show_view);
  connect(&workspace, &Workspace::failed, this,
          [this](const QString& what, const QString& why) { show_dialog(this, QMessageBox::Warning, what, why); });
}

// Work in progress would hand its results to views that are gone.
MainWindow::~MainWindow() { workspace_.background().abandon_all(); }

void MainWindow::add_views(QMenu& menu) {
  const auto add = [&](View* view, const QString& title) {
    views_->addTab(view, title);
    menu.addAction(title, tr("Ctrl+%1").arg(views_->count()), this, [this, view] { views_->setCurrentWidget(view); });
  };
  add(new GraphView(workspace_), tr("Graph"));
  add(new ValuesView(workspace_), tr("Values"));
  add(new TablesView(workspace_), tr("Tables"));
  add(new SoftmaxView(workspace_), tr("Softmax"));
  add(new TimelineView(workspace_), tr("Timeline"));
  add(new MemoryView(workspace_), tr("Memory"));
  add(new ReportView(workspace_), tr("Report"));
  views_->setObjectName("views");

  QPalette alarming = palette();
  alarming.setColor(QPalette::Window, colours::tinted(palette().base().color(), colours::vermilion, 0.25F));
  failure_->setPalette(alarming);
  failure_->setAutoFillBackground(true);
  failure_->setMargin(6);
  failure_->hide();
  setCentralWidget(new QWidget);
  auto* column = new QVBoxLayout(centralWidget());
  column->setContentsMargins({});
  column->addWidget(failure_);
  column->addWidget(views_, 1);
}

void MainWindow::add_panels(QMenu& menu) {
  const auto add = [&](const char* name, const QString& title, QWidget* panel, Qt::DockWidgetArea area) {
    auto* dock = new QDockWidget(title);
    dock->setObjectName(name);
    dock->setWidget(panel);
    addDockWidget(area, dock);
    menu.addAction(dock->toggleViewAction());
    return dock;
  };
  warnings_->setObjectName("warnings");
  warnings_->setReadOnly(true);
  warnings_->setPlaceholderText(tr("There are no warnings."));
  warnings_->setMinimumHeight(30);
  messages_->addTab(new PassLog(workspace_), tr("What this pass did"));
  messages_->addTab(warnings_, tr("Warnings"));
  setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  QDockWidget* passes = add("pass_dock", tr("Passes"), new PassList(workspace_), Qt::LeftDockWidgetArea);
  QDockWidget* inspector = add("inspector_dock", tr("Inspector"), new Inspector(workspace_), Qt::RightDockWidgetArea);
  QDockWidget* messages = add("message_dock", tr("Messages"), messages_, Qt::BottomDockWidgetArea);
  messages->setTitleBarWidget(new QWidget);  // Its tabs are title enough.
  const int character = fontMetrics().horizontalAdvance('0');
  resizeDocks({passes, inspector}, {41 * character, 42 * character}, Qt::Horizontal);
  resizeDocks({messages}, {9 * fontMetrics().height()}, Qt::Vertical);

  auto* status = new StatusBar(workspace_);
  setStatusBar(status);
  connect(status, &StatusBar::warnings_wanted, this, [this, messages] {
    messages->show();
    messages_->setCurrentWidget(warnings_);
  });
}

void MainWindow::show_view(const QString& name) { views_->setCurrentWidget(views_->findChild<View*>(name)); }

void MainWindow::show_compilation() {
  const Compilation& model = *workspace_.compilation();
  setWindowTitle(to_qt(abbreviated(model.session.name(), 80)) + " – npuscope");
  failure_->setText(tr("The compilation stopped; the steps before it can be seen. %1").arg(to_qt(model.failure)));
  failure_->setVisible(!model.failure.empty());
  QStringList lines;
  for (const std::string& warning : model.warnings) {
    lines << "• " + to_qt(warning);
  }
  warnings_->setPlainText(lines.join('\n'));
  messages_->setTabText(messages_->indexOf(warnings_), tr("Warnings (%1)").arg(lines.size()));
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!dragged_file(*event).isEmpty()) {
    event->acceptProposedAction();
  }
}

void MainWindow::dropEvent(QDropEvent* event) {
  if (const QString path = dragged_file(*event); !path.isEmpty()) {
    event->acceptProposedAction();
    workspace_.open(path);
  }
}

}  // namespace npuscope::window
