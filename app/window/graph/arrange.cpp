#include "window/graph/arrange.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QProcess>
#include <QTextStream>
#include <stdexcept>

namespace npuscope::window {
namespace {

constexpr std::chrono::seconds deadline(20);
constexpr int poll_milliseconds = 20;

class LayoutFailure : public std::runtime_error {
 public:
  explicit LayoutFailure(const QString& what) : std::runtime_error(what.toStdString()) {}
};

// app/layout/main.cpp describes both directions.
QByteArray request_for(const Drawing& drawing) {
  QByteArray request;
  QTextStream out(&request, QIODevice::WriteOnly);
  out << drawing.nodes.size() << ' ' << drawing.edges.size() << '\n';
  for (const Drawing::Node& node : drawing.nodes) {
    out << node.box.width() << ' ' << node.box.height() << '\n';
  }
  for (const Drawing::Edge& edge : drawing.edges) {
    out << edge.from << ' ' << edge.to << '\n';
  }
  out.flush();
  return request;
}

QByteArray run_layout(const QByteArray& request, const Progress& progress) {
  QProcess process;
  process.start(qEnvironmentVariable("NPUSCOPE_LAYOUT", QCoreApplication::applicationDirPath() + "/npuscope-layout"),
                {});
  if (!process.waitForStarted()) {
    throw LayoutFailure(QObject::tr("%1 did not start").arg(process.program()));
  }
  process.write(request);
  process.closeWriteChannel();
  const QDeadlineTimer timer(deadline);
  while (process.state() != QProcess::NotRunning && !process.waitForFinished(poll_milliseconds)) {
    if (progress.stop.stop_requested() || timer.hasExpired()) {
      process.kill();
      process.waitForFinished();
      progress.stop_if_asked();
      throw LayoutFailure(QObject::tr("Graphviz took more than %1 seconds").arg(deadline.count()));
    }
  }
  if (process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0) {
    throw LayoutFailure(QObject::tr("Graphviz stopped early"));
  }
  return process.readAllStandardOutput();
}

void apply_reply(const QByteArray& reply, Drawing& drawing) {
  QTextStream in(reply);
  const auto point = [&] {
    QPointF read;
    in >> read.rx() >> read.ry();
    return read;
  };
  for (Drawing::Node& node : drawing.nodes) {
    node.box.moveCenter(point());
  }
  for (Drawing::Edge& edge : drawing.edges) {
    int points = 0;
    in >> points;
    if (points > 0) {
      edge.path.moveTo(point());
    }
    for (int i = 1; i < points && in.status() == QTextStream::Ok; i += 3) {
      const std::array curve{point(), point(), point()};
      edge.path.cubicTo(curve[0], curve[1], curve[2]);
    }
  }
  if (in.status() != QTextStream::Ok) {
    throw LayoutFailure(QObject::tr("Graphviz's answer was cut short"));
  }
}

void stack(Drawing& drawing) {
  double top = 0;
  for (Drawing::Node& node : drawing.nodes) {
    node.box.moveTopLeft({-node.box.width() / 2, top});
    top = node.box.bottom() + 24;
  }
  for (Drawing::Edge& edge : drawing.edges) {
    edge.path.clear();
  }
}

// Straight down between neighbours. Otherwise in a lane to the right of every node that it passes.
QPainterPath route(const Drawing& drawing, const Drawing::Edge& edge, int lane) {
  const QRectF& from = drawing.nodes[edge.from].box;
  const QRectF& to = drawing.nodes[edge.to].box;
  const QPointF start(from.center().x(), from.bottom());
  const QPointF end(to.center().x(), to.top());
  QPainterPath path(start);
  const QPointF bend(0, 16);
  if (end.y() - start.y() < 70) {
    path.cubicTo(start + bend, end - bend, end);
    return path;
  }
  double x = std::max(from.right(), to.right());
  for (const Drawing::Node& node : drawing.nodes) {
    if (node.box.bottom() > start.y() && node.box.top() < end.y()) {
      x = std::max(x, node.box.right());
    }
  }
  x += 16 + 7 * lane;
  path.quadTo(start + bend / 2, start + QPointF(16, 8));
  path.lineTo(x, start.y() + 8);
  path.lineTo(x, end.y() - 14);
  path.lineTo(end + QPointF(16, -14));
  path.quadTo(end - QPointF(0, 14), end);
  return path;
}

}  // namespace

void arrange(Drawing& drawing, const Progress& progress) {
  try {
    apply_reply(run_layout(request_for(drawing), progress), drawing);
  } catch (const LayoutFailure& failure) {
    drawing.layout_failure = failure.what();
    stack(drawing);
  }
  for (const Drawing::Node& node : drawing.nodes) {
    drawing.bounds |= node.box;
  }
  constexpr int lanes = 8;
  int routed = 0;
  for (Drawing::Edge& edge : drawing.edges) {
    if (edge.path.isEmpty()) {
      progress.stop_if_asked();
      edge.path = route(drawing, edge, routed++ % lanes);
    }
    edge.bounds = edge.path.controlPointRect().adjusted(-1, -1, 1, 1);
    drawing.bounds |= edge.bounds;
  }
}

}  // namespace npuscope::window
