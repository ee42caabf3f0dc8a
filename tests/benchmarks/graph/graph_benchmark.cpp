// Measures the Graph view in the real window. All times are CPU time, so that a busy machine changes them little.
//
//   QT_QPA_PLATFORM=offscreen graph_benchmark          20,000 operations: layout against plain dot, panning, memory
//   QT_QPA_PLATFORM=offscreen graph_benchmark MODEL    the slowest step through that model, and the longest stall
//
// It exits with 1 if a figure misses its aim.

#include <fmt/format.h>
#include <sys/resource.h>

#include <QApplication>
#include <QProcess>
#include <QTemporaryDir>
#include <QThread>
#include <cmath>
#include <iostream>

#include "base/error.h"
#include "base/files.h"
#include "window/graph/arrange.h"
#include "window/graph/canvas.h"
#include "window/main_window.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr int operations = 20'000;

rusage usage_of(int who) {
  rusage usage{};
  getrusage(who, &usage);
  return usage;
}

double seconds_of(int who) {
  const rusage usage = usage_of(who);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

// Of every thread, and of the programs that they ran.
double seconds_for(const std::function<void()>& work) {
  const double start = seconds_of(RUSAGE_SELF) + seconds_of(RUSAGE_CHILDREN);
  work();
  return seconds_of(RUSAGE_SELF) + seconds_of(RUSAGE_CHILDREN) - start;
}

struct Bench {
  Workspace workspace;
  MainWindow window{workspace};
  double longest_stall = 0;
  bool has_missed = false;

  void on_gui_thread(const std::function<void()>& work) {
    const double start = seconds_of(RUSAGE_THREAD);
    work();
    longest_stall = std::max(longest_stall, seconds_of(RUSAGE_THREAD) - start);
  }

  void settle() {
    for (int idle = 0; idle < 2;) {
      const bool is_busy = !workspace.background().is_quiet();
      idle = is_busy ? 0 : idle + 1;
      on_gui_thread([] { QCoreApplication::processEvents(); });
      QThread::msleep(5);
    }
  }

  void open(const QString& path) {
    window.resize(1920, 1080);
    window.show();
    settle();
    workspace.open(path);
    settle();
    require(workspace.compilation() && workspace.compilation()->has_run_all(), "the model did not compile");
    longest_stall = 0;
  }

  // The slowest.
  double visit(const std::vector<Position>& positions) {
    double slowest = 0;
    for (const Position& position : positions) {
      slowest = std::max(slowest, seconds_for([&] {
                           on_gui_thread([&] { workspace.go_to(position); });
                           settle();
                         }));
    }
    return slowest;
  }

  // Or else the first rewrite of each.
  [[nodiscard]] std::vector<Position> positions(bool of_passes) const {
    std::vector<Position> all;
    for (std::size_t step = 1; step < workspace.compilation()->stages().size(); ++step) {
      all.push_back({step, of_passes ? std::nullopt : std::optional<std::size_t>(0)});
    }
    return all;
  }

  void report(const std::string& line, bool meets_aim) {
    std::cout << line << (meets_aim ? "" : "  MISSED") << '\n' << std::flush;
    has_missed = has_missed || !meets_aim;
  }
};

// Residual blocks of four, and every twentieth operation reads one from a hundred before it.
std::string large_graph_text() {
  std::string text = "%0 = input : i8[1,2,2,4] scale 0.1\n";
  for (int i = 1; i <= operations; ++i) {
    const int skip = i % 20 == 0 ? 100 : 4;
    text += fmt::format("%{} = tfl.add %{}, %{}\n", i, i - 1, i % 4 == 0 ? std::max(0, i - skip) : i - 1);
  }
  return text + fmt::format("output %{}\n", operations);
}

std::string dot_text(const Drawing& drawing) {
  std::string text = "digraph { node [shape=box, fixedsize=true, label=\"\"];\n";
  for (std::size_t node = 0; node < drawing.nodes.size(); ++node) {
    const QSizeF inches = drawing.nodes[node].box.size() / 72;
    text += fmt::format("{} [width={:.3f}, height={:.3f}];\n", node, inches.width(), inches.height());
  }
  for (const Drawing::Edge& edge : drawing.edges) {
    text += fmt::format("{} -> {};\n", edge.from, edge.to);
  }
  return text + "}\n";
}

void measure_layout(Bench& bench) {
  Drawing drawing = drawing_of(bench.workspace.compilation()->graph(0), {}, QFont());
  const double ours = seconds_for([&] { arrange(drawing, {}); });
  require(drawing.layout_failure.isEmpty(), "the layout failed");
  const int limit = static_cast<int>(std::ceil(12 * ours));
  const std::string text = dot_text(drawing);
  QProcess dot;
  const double plain = seconds_for([&] {
    dot.start(QCoreApplication::applicationDirPath() + "/plain_dot", {QString::number(limit)});
    dot.write(QByteArray::fromStdString(text));
    dot.closeWriteChannel();
    dot.waitForFinished(-1);
  });
  const bool was_stopped = dot.exitStatus() == QProcess::CrashExit && plain > 0.95 * limit;
  require(was_stopped || dot.error() == QProcess::UnknownError, "plain dot failed after {:.1f} s", plain);
  require(was_stopped || dot.exitCode() == 0, "plain dot refused the graph");
  bench.report(fmt::format("layout: {:.2f} s; plain dot {} {:.1f} s: {}{:.1f} times faster", ours,
                           was_stopped ? "was stopped after" : "took", plain, was_stopped ? "over " : "", plain / ours),
               plain >= 10 * ours);
}

void measure_panning(Bench& bench) {
  constexpr int frames = 60;
  Canvas& canvas = *bench.window.findChild<Canvas*>("after");
  for (const double zoom : {1.0, 0.36, 0.1, 1e-4}) {
    canvas.set_zoom(zoom);
    canvas.go_to(canvas.drawing().nodes.size() / 2);
    const double seconds = seconds_for([&] {
      for (int frame = 0; frame < frames; ++frame) {
        canvas.pan_by({0, 20 / zoom});
        canvas.repaint();
      }
    });
    bench.report(fmt::format("panning {} nodes at {:g}%: {:.0f} frames a second", canvas.drawing().nodes.size(),
                             100 * zoom, frames / seconds),
                 frames / seconds >= 30);
  }
  canvas.set_zoom(1);
}

void measure_large_graph(Bench& bench) {
  const QTemporaryDir folder;
  const std::string text = large_graph_text();
  write_file(native(folder.filePath("large.txt")), Bytes(text.begin(), text.end()));
  bench.open(folder.filePath("large.txt"));
  measure_panning(bench);
  bench.visit(bench.positions(true));
  const long megabytes = usage_of(RUSAGE_SELF).ru_maxrss / 1024;
  bench.report(fmt::format("peak memory with every step kept: {} MiB", megabytes), megabytes < 950);
  measure_layout(bench);
}

void measure_steps(Bench& bench, const QString& path) {
  bench.open(path);
  for (const bool of_passes : {true, false}) {
    const double slowest = bench.visit(bench.positions(of_passes));
    bench.report(fmt::format("slowest step to a {}: {:.0f} ms", of_passes ? "pass" : "single rewrite", 1000 * slowest),
                 slowest < 0.1);
  }
  bench.report(fmt::format("longest stall: {:.0f} ms", 1000 * bench.longest_stall), bench.longest_stall < 0.05);
}

}  // namespace
}  // namespace npuscope::window

int main(int argc, char** argv) {
  using namespace npuscope::window;
  try {
    const QTemporaryDir settings;
    qputenv("XDG_CONFIG_HOME", settings.path().toLocal8Bit());
    const QApplication application(argc, argv);
    Bench bench;
    argc > 1 ? measure_steps(bench, QApplication::arguments().at(1)) : measure_large_graph(bench);
    return bench.has_missed ? 1 : 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
