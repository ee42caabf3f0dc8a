#include "window/launch.h"

#include <QApplication>
#include <QBuffer>
#include <QFile>
#include <QFileInfo>
#include <iostream>

#include "window/main_window.h"
#include "window/state/saving.h"
#include "window/state/sequence.h"
#include "window/views/accuracy_view.h"
#include "window/widgets/theme.h"

namespace npuscope::window {
namespace {

constexpr int bad_input_status = 2;

QString path_of(const std::string& argument) { return QFile::decodeName(argument.c_str()); }

// Without a desktop, Qt warns of things that make no difference to a screenshot.
void report_only_failures(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
  if (type == QtCriticalMsg || type == QtFatalMsg) {
    std::cerr << message.toStdString() << '\n';
  }
}

void save_screenshot(MainWindow& window, const Workspace& workspace, const QString& path) {
  QBuffer png;
  window.grab().save(&png, "PNG");
  write_output(path, png.data(), workspace.files_read());
  QApplication::exit(0);
}

std::vector<std::function<void()>> steps_of(const Launch& launch, Workspace& workspace, MainWindow& window) {
  std::vector<std::function<void()>> steps;
  QStringList paths;
  std::ranges::transform(launch.inputs, std::back_inserter(paths), path_of);
  const bool is_data_set = !paths.empty() && (QFileInfo(paths.front()).isDir() || !launch.labels.empty() ||
                                              !launch.pixel_range.empty() || launch.view == "accuracy");
  if (!paths.empty() && !is_data_set) {
    steps.emplace_back([&workspace, paths] { workspace.load_inputs(paths); });
  }
  if (!launch.baseline.empty()) {
    steps.emplace_back([&] { workspace.load_baseline(path_of(launch.baseline)); });
  }
  if (is_data_set) {
    steps.emplace_back([&, paths] {
      window.findChild<AccuracyView*>()->use_data_set(paths, path_of(launch.labels), launch.pixel_range.c_str());
      window.show_view("accuracy");
    });
  }
  if (!launch.view.empty()) {
    // A workspace file has a view of its own, and the flag overrides it.
    steps.emplace_back([&] { window.show_view(QString::fromStdString(launch.view)); });
  }
  if (!launch.step.empty()) {
    steps.emplace_back([&] { workspace.go_to_pass(launch.step); });
  }
  if (!launch.select.empty()) {
    steps.emplace_back([&] { workspace.select_named(launch.select); });
  }
  if (!launch.screenshot.empty()) {
    steps.emplace_back([&] { save_screenshot(window, workspace, path_of(launch.screenshot)); });
  }
  return steps;
}

}  // namespace

int run(const Launch& launch, char* program) {
  int count = 1;
  if (!launch.screenshot.empty()) {
    qInstallMessageHandler(report_only_failures);
  }
  const QApplication application(count, &program);
  QApplication::setApplicationName("npuscope");
  QApplication::setOrganizationName("npuscope");
  QApplication::setDesktopFileName("npuscope");
  QApplication::setApplicationVersion(launch.version.c_str());
  // A screenshot does not depend on how the user left the window, and does not change that.
  const bool is_interactive = launch.screenshot.empty();
  use_theme(is_interactive ? current_theme() : Theme::light);
  Workspace workspace(launch.options);
  MainWindow window(workspace);
  if (is_interactive) {
    window.restore_habits();
  } else {
    window.files().remember_nothing();
    QObject::connect(&workspace, &Workspace::failed, &window, [](const QString&, const QString& why) {
      std::cerr << why.toStdString() << '\n';
      QMetaObject::invokeMethod(qApp, [] { QApplication::exit(bad_input_status); }, Qt::QueuedConnection);
    });
  }
  if (!launch.theme.empty()) {
    use_theme(launch.theme == "dark" ? Theme::dark : Theme::light);
  }
  if (!launch.size.empty()) {
    window.resize(launch.size[0], launch.size[1]);
  }
  const bool is_greeted = is_interactive && launch.file.empty() && launch.view.empty() && launch.step.empty();
  window.show_view(is_greeted ? "welcome" : QString::fromStdString(launch.view));
  window.show();
  launch.file.empty() ? workspace.open_example() : window.files().open(path_of(launch.file));
  new Sequence(workspace, QObject::tr("The command line cannot be followed."), steps_of(launch, workspace, window));

  const int status = QApplication::exec();
  if (is_interactive) {
    window.save_habits();
  }
  return status;
}

}  // namespace npuscope::window
