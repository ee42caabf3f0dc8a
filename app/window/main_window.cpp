#include "window/main_window.h"

#include <QActionGroup>
#include <QApplication>
#include <QDropEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QSettings>

#include "base/text.h"
#include "window/commands.h"
#include "window/panels/inspector.h"
#include "window/panels/pass_list.h"
#include "window/panels/pass_log.h"
#include "window/panels/status_bar.h"
#include "window/views/accuracy_view.h"
#include "window/views/compare_view.h"
#include "window/views/graph_view.h"
#include "window/views/memory_view.h"
#include "window/views/report_view.h"
#include "window/views/softmax_view.h"
#include "window/views/sweep_view.h"
#include "window/views/tables_view.h"
#include "window/views/timeline_view.h"
#include "window/views/values_view.h"
#include "window/views/welcome_page.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"
#include "window/widgets/theme.h"

namespace npuscope::window {
namespace {

constexpr int layout_version = 1;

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
  commands_ = new Commands(*this, *views_, workspace, stepper_, files_);
  QMenu& menu = *menuBar()->addMenu(tr("&View"));
  add_views(menu);
  menu.addSeparator();
  add_panels(menu);
  menu.addSeparator();
  add_themes(menu);
  add_help();
  follow_theme();
  connect(&workspace, &Workspace::compilation_changed, this, &MainWindow::show_compilation);
  connect(&workspace, &Workspace::view_wanted, this, &MainWindow::show_view);
  connect(&workspace, &Workspace::failed, this,
          [this](const QString& what, const QString& why) { show_dialog(this, QMessageBox::Warning, what, why); });
}

// Work in progress would hand its results to views that are gone.
MainWindow::~MainWindow() { workspace_.background().abandon_all(); }

void MainWindow::add_views(QMenu& menu) {
  const auto add = [&](QWidget* view, const QString& title) {
    const QString keys = views_->count() < 10 ? tr("Ctrl+%1").arg(views_->count()) : tr("Ctrl+D");
    menu.addAction(title, keys, this, [this, view] { views_->setCurrentWidget(view); });
    views_->addTab(view, title);
  };
  auto* welcome = new WelcomePage(workspace_, files_);
  connect(welcome, &WelcomePage::open_wanted, commands_, &Commands::ask_for_model);
  connect(&workspace_, &Workspace::opened, this, [this, welcome] {
    if (views_->currentWidget() == welcome && !workspace_.path().startsWith(':')) {
      show_view("graph");
    }
  });
  add(welcome, tr("Start"));
  add(new GraphView(workspace_), tr("Graph"));
  add(new ValuesView(workspace_), tr("Values"));
  add(new TablesView(workspace_), tr("Tables"));
  add(new SoftmaxView(workspace_), tr("Softmax"));
  add(new TimelineView(workspace_), tr("Timeline"));
  add(new MemoryView(workspace_), tr("Memory"));
  add(new ReportView(workspace_), tr("Report"));
  add(new CompareView(workspace_), tr("Compare"));
  add(new SweepView(workspace_), tr("Sweep"));
  add(new AccuracyView(workspace_), tr("Accuracy"));
  views_->setObjectName("views");
  show_view("graph");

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
  messages_->addTab(new PassLog(workspace_, stepper_), tr("What this pass did"));
  messages_->addTab(warnings_, tr("Warnings"));
  setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  QDockWidget* passes = add("pass_dock", tr("Passes"), new PassList(workspace_, stepper_), Qt::LeftDockWidgetArea);
  QDockWidget* inspector = add("inspector_dock", tr("Inspector"), new Inspector(workspace_), Qt::RightDockWidgetArea);
  QDockWidget* messages = add("message_dock", tr("Messages"), messages_, Qt::BottomDockWidgetArea);
  messages->setTitleBarWidget(new QWidget);  // Its tabs are title enough.
  const int character = fontMetrics().horizontalAdvance('0');
  resizeDocks({passes, inspector}, {43 * character, 40 * character}, Qt::Horizontal);
  resizeDocks({messages}, {9 * fontMetrics().height()}, Qt::Vertical);

  auto* status = new StatusBar(workspace_);
  setStatusBar(status);
  connect(status, &StatusBar::warnings_wanted, this, [this, messages] {
    messages->show();
    messages_->setCurrentWidget(warnings_);
  });
}

void MainWindow::add_themes(QMenu& menu) {
  auto* group = new QActionGroup(this);
  for (const Theme theme : {Theme::light, Theme::dark}) {
    QAction* action = menu.addAction(theme == Theme::dark ? tr("&Dark Theme") : tr("&Light Theme"), this,
                                     [theme] { use_theme(theme); });
    action->setObjectName(theme == Theme::dark ? "dark_theme" : "light_theme");
    action->setCheckable(true);
    group->addAction(action);
    connect(&menu, &QMenu::aboutToShow, action, [action, theme] { action->setChecked(current_theme() == theme); });
  }
  menu.addAction(tr("&Reset the Panels"), this, [this, initial = saveState()] { restoreState(initial); });
}

void MainWindow::add_help() {
  QMenu& menu = *menuBar()->addMenu(tr("&Help"));
  menu.addAction(tr("&Getting Started"), QKeySequence::HelpContents, this, [this] { show_view("welcome"); });
  menu.addAction(tr("&About npuscope"), this, [this] {
    show_dialog(
        this, QMessageBox::Information, "npuscope " + QApplication::applicationVersion(),
        tr("A debugger for neural-network compilation. Times are estimates, and nothing here has run on silicon.\n\n"
           "The source is under the Apache License 2.0. This window links QCustomPlot, and so is distributed under the "
           "GPL, version 3."));
  });
}

void MainWindow::follow_theme() {
  QPalette alarming;
  alarming.setColor(QPalette::Window, colours::tinted(palette().base().color(), colours::vermilion, 0.25F));
  failure_->setPalette(alarming);
  commands_->draw_icons();
}

void MainWindow::changeEvent(QEvent* event) {
  QMainWindow::changeEvent(event);
  if (event->type() == QEvent::PaletteChange && commands_ != nullptr) {
    follow_theme();
  }
}

void MainWindow::restore_habits() {
  const QSettings settings;
  restoreGeometry(settings.value("geometry").toByteArray());
  restoreState(settings.value("panels").toByteArray(), layout_version);
  stepper_.set({.hides_idle_passes = settings.value("hide_idle_passes", true).toBool()});
  use_theme(settings.value("dark_theme", current_theme() == Theme::dark).toBool() ? Theme::dark : Theme::light);
}

void MainWindow::save_habits() const {
  QSettings settings;
  settings.setValue("geometry", saveGeometry());
  settings.setValue("panels", saveState(layout_version));
  settings.setValue("hide_idle_passes", stepper_.settings().hides_idle_passes);
  settings.setValue("dark_theme", current_theme() == Theme::dark);
}

void MainWindow::show_view(const QString& name) {
  for (int tab = 0; tab < views_->count(); ++tab) {
    if (views_->widget(tab)->objectName() == name) {
      views_->setCurrentIndex(tab);
    }
  }
}

void MainWindow::show_compilation() {
  const Compilation& model = *workspace_.compilation();
  setWindowTitle(to_qt(abbreviated(model.session.name(), 80)) + " – npuscope");
  failure_->setText(tr("The compilation stopped; the steps before it can be seen. %1").arg(to_qt(model.failure)));
  failure_->setVisible(!model.failure.empty());
  const QStringList lines = bullets(model.warnings, model.warnings.size());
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
    files_.open(path);
  }
}

}  // namespace npuscope::window
