// How promptly the window answers on one model: window_benchmark MODEL. docs/benchmarks.md has the figures.

#include <fmt/format.h>

#include <QAction>
#include <QApplication>
#include <QElapsedTimer>
#include <QFile>
#include <QThread>
#include <algorithm>
#include <ctime>
#include <iostream>

#include "window/graph/canvas.h"
#include "window/main_window.h"

namespace npuscope::window {
namespace {

double thread_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e3 * static_cast<double>(now.tv_sec) + 1e-6 * static_cast<double>(now.tv_nsec);
}

struct Timing {
  double elapsed = 0;
  double stall = 0;  // the most CPU time that the GUI thread spent on one event
};

class Application : public QApplication {
 public:
  using QApplication::QApplication;

  // Does `act`, and waits for `is_done`.
  Timing time(const std::function<void()>& act, const std::function<bool()>& is_done) {
    QElapsedTimer clock;
    clock.start();
    stall_ = 0;
    measure(act);
    for (processEvents(); !is_done(); processEvents()) {
      QThread::usleep(200);
    }
    processEvents();
    return {1e-6 * static_cast<double>(clock.nsecsElapsed()), stall_};
  }

  bool notify(QObject* receiver, QEvent* event) override {
    bool result = false;
    const auto deliver = [&] { result = QApplication::notify(receiver, event); };
    QThread::currentThread() == thread() ? measure(deliver) : deliver();
    return result;
  }

 private:
  void measure(const std::function<void()>& work) {
    const double start = thread_milliseconds();
    work();
    stall_ = std::max(stall_, thread_milliseconds() - start);
  }

  double stall_ = 0;
};

int run(Application& application, const QString& model) {
  Workspace workspace({.accelerator = "ethos-u55-128"});
  MainWindow window(workspace);
  window.show();
  QObject::connect(&workspace, &Workspace::failed, [](const QString& /*what*/, const QString& why) {
    std::cerr << why.toStdString() << '\n';
    std::_Exit(2);
  });
  const auto is_idle = [&] { return !workspace.background().is_busy(); };
  const auto report = [](const std::string& what, const Timing& timing) {
    fmt::print("{:24} {:8.0f} ms, longest stall {:4.0f} ms\n", what, timing.elapsed, timing.stall);
  };
  application.time([] {}, is_idle);
  report("first graph", application.time([&] { workspace.open(model); },
                                         [&] { return !window.findChild<Canvas*>("after")->drawing().nodes.empty(); }));
  report("the rest of compiling", application.time([] {}, is_idle));

  std::vector<Timing> steps;
  for (auto* forward = window.findChild<QAction*>("forward"); forward->isEnabled();) {
    steps.push_back(application.time([&] { forward->trigger(); }, is_idle));
  }
  if (!steps.empty()) {
    std::ranges::sort(steps, {}, &Timing::elapsed);
    report("median step", steps[steps.size() / 2]);
    report("slowest step", {steps.back().elapsed, std::ranges::max(steps, {}, &Timing::stall).stall});
  }
  for (const char* view : {"values", "tables", "softmax", "timeline", "memory", "report"}) {
    report(view, application.time([&] { window.show_view(view); }, is_idle));
  }
  return 0;
}

}  // namespace
}  // namespace npuscope::window

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: window_benchmark MODEL\n";
    return 2;
  }
  try {
    npuscope::window::Application application(argc, argv);
    return npuscope::window::run(application, QFile::decodeName(argv[1]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
