#include "window/launch.h"

#include <QApplication>
#include <QBuffer>
#include <QFile>
#include <QSettings>
#include <QTimer>
#include <iostream>

#include "base/files.h"
#include "window/main_window.h"

namespace npuscope::window {
namespace {

constexpr int bad_input_status = 2;
constexpr int layout_version = 1;

QString path_of(const std::string& argument) { return QFile::decodeName(argument.c_str()); }

// Does each thing in turn, once no work is left from the one before and the widgets have settled.
class Sequence : public QTimer {
 public:
  Sequence(Workspace& workspace, std::vector<std::function<void()>> steps)
      : workspace_(workspace), steps_(std::move(steps)) {
    connect(this, &QTimer::timeout, this, &Sequence::advance);
    start(10);
  }

 private:
  void advance() {
    if (!std::exchange(was_idle_, !workspace_.background().is_busy()) || !was_idle_) {
      return;
    }
    if (next_ == steps_.size() || !workspace_.compilation()) {
      stop();
      return;
    }
    was_idle_ = false;
    try {
      steps_[next_++]();
    } catch (const std::exception& error) {
      Q_EMIT workspace_.failed(QObject::tr("The command line cannot be followed."), error.what());
    }
  }

  Workspace& workspace_;
  std::vector<std::function<void()>> steps_;
  std::size_t next_ = 0;
  bool was_idle_ = false;
};

// Without a desktop, Qt warns of things that make no difference to a screenshot.
void report_only_failures(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
  if (type == QtCriticalMsg || type == QtFatalMsg) {
    std::cerr << message.toStdString() << '\n';
  }
}

void save_screenshot(MainWindow& window, const Launch& launch) {
  QBuffer png;
  window.grab().save(&png, "PNG");
  require_distinct(launch.file, launch.screenshot);
  write_file(launch.screenshot, Bytes(png.data().begin(), png.data().end()));
  QApplication::exit(0);
}

std::vector<std::function<void()>> steps_of(const Launch& launch, Workspace& workspace, MainWindow& window) {
  std::vector<std::function<void()>> steps;
  if (!launch.inputs.empty()) {
    QStringList paths;
    std::ranges::transform(launch.inputs, std::back_inserter(paths), path_of);
    steps.emplace_back([&workspace, paths] { workspace.load_inputs(paths); });
  }
  if (!launch.step.empty()) {
    steps.emplace_back([&] { workspace.go_to_pass(launch.step); });
  }
  if (!launch.select.empty()) {
    steps.emplace_back([&] { workspace.select_named(launch.select); });
  }
  if (!launch.screenshot.empty()) {
    steps.emplace_back([&] { save_screenshot(window, launch); });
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
  Workspace workspace(launch.options);
  MainWindow window(workspace);
  // A screenshot does not depend on how the user left the window, and does not change that.
  const bool is_interactive = launch.screenshot.empty();
  if (is_interactive) {
    window.restoreGeometry(QSettings().value("geometry").toByteArray());
    window.restoreState(QSettings().value("panels").toByteArray(), layout_version);
  }
  if (!launch.size.empty()) {
    window.resize(launch.size[0], launch.size[1]);
  }
  if (!launch.view.empty()) {
    window.show_view(QString::fromStdString(launch.view));
  }
  window.show();
  launch.file.empty() ? workspace.open_example() : workspace.open(path_of(launch.file));
  Sequence sequence(workspace, steps_of(launch, workspace, window));
  if (!is_interactive) {
    QObject::connect(&workspace, &Workspace::failed, &sequence, [&](const QString&, const QString& why) {
      std::cerr << why.toStdString() << '\n';
      sequence.stop();
      QApplication::exit(bad_input_status);
    });
  }

  const int status = QApplication::exec();
  if (is_interactive) {
    QSettings settings;
    settings.setValue("geometry", window.saveGeometry());
    settings.setValue("panels", window.saveState(layout_version));
  }
  return status;
}

}  // namespace npuscope::window
