#include "window/graph/canvas.h"

#include <QApplication>
#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

#include "base/text.h"
#include "window/graph/painting.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr double overview_width = 30;
constexpr double margin = 14;

QString tooltip_of(const Drawing::Node& node, const Marks::Node& mark) {
  const OperationRef& named = node.folded.empty() ? node.operation : node.source;
  QStringList lines{named ? to_qt(named->label()) : to_qt(printable(node.tensor->name))};
  if (named && !named->note.empty()) {
    lines << to_qt(named->note);
  }
  if (mark.on_cpu != nullptr) {
    lines << Canvas::tr("On the CPU: %1").arg(to_qt(mark.on_cpu->reason));
  }
  if (node.source) {
    lines << (node.folded.empty() ? Canvas::tr("Double-click to fold.") : Canvas::tr("Double-click to open."));
  }
  return plain_tooltip(lines.join('\n'));
}

}  // namespace

Canvas::Canvas(const char* object_name) {
  setObjectName(object_name);
  setFocusPolicy(Qt::StrongFocus);
  setMinimumSize(120, 100);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void Canvas::show_drawing(DrawingRef drawing, Marks marks) {
  marks_ = std::move(marks);
  overview_ = {};
  if (drawing != drawing_) {
    drawing_ = std::move(drawing);
    selected_.reset();
    anchor_.reset();
    branches_.clear();
  }
  move_to(centre_);
}

void Canvas::set_selected(std::optional<std::size_t> node) {
  selected_ = node;
  update();
}

QRectF Canvas::viewport() const { return {0, 0, width() - overview_width, static_cast<double>(height())}; }
QRectF Canvas::overview() const { return {viewport().topRight(), QSizeF(overview_width, height())}; }

QTransform Canvas::to_pixels() const {
  const QPointF middle = viewport().center();
  return QTransform::fromTranslate(middle.x(), middle.y()).scale(zoom_, zoom_).translate(-centre_.x(), -centre_.y());
}

QTransform Canvas::to_overview() const {
  const QRectF strip = overview().adjusted(4, 4, -4, -4);
  const QRectF bounds = drawing_->bounds.adjusted(-1, -1, 1, 1);
  return QTransform::fromTranslate(strip.x(), strip.y())
      .scale(strip.width() / bounds.width(), std::min(strip.height() / bounds.height(), 0.4))
      .translate(-bounds.x(), -bounds.y());
}

// Keeps the drawing in view, and centres it along an axis where all of it fits.
void Canvas::move_to(QPointF centre) {
  const QRectF bounds = drawing_->bounds.adjusted(-margin, -margin, margin, margin);
  const QSizeF half = viewport().size() / (2 * zoom_);
  const auto kept = [](double value, double low, double high) {
    return low > high ? (low + high) / 2 : std::clamp(value, low, high);
  };
  centre_ = {kept(centre.x(), bounds.left() + half.width(), bounds.right() - half.width()),
             kept(centre.y(), bounds.top() + half.height(), bounds.bottom() - half.height())};
  update();
}

void Canvas::go_to(std::size_t node) {
  anchor_ = node;
  move_to(drawing_->nodes[node].box.center() + QPointF(0, viewport().height() / (6 * zoom_)));
}

void Canvas::pan_by(const QPointF& distance) {
  anchor_.reset();
  move_to(centre_ + distance);
}

void Canvas::user_pans_by(const QPointF& distance) {
  pan_by(distance);
  Q_EMIT panned(distance);
}

void Canvas::set_zoom(double zoom) {
  zoom_ = std::clamp(zoom, 1e-4, 4.0);
  anchor_ ? go_to(*anchor_) : move_to(centre_);
}

void Canvas::user_zooms(double zoom) {
  set_zoom(zoom);
  Q_EMIT zoomed(zoom_);
}

void Canvas::fit() {
  const QSizeF size = drawing_->bounds.size() + QSizeF(2 * margin, 2 * margin);
  set_zoom(std::min({viewport().width() / size.width(), viewport().height() / size.height(), 1.0}));
}

std::optional<std::size_t> Canvas::node_at(const QPointF& pixel) const {
  const QPointF point = to_pixels().inverted().map(pixel);
  const auto found = std::ranges::find_if(drawing_->nodes, [&](const Drawing::Node& node) {
    return node.box.contains(point) || (node.has_handle && node.handle().contains(point));
  });
  if (found == drawing_->nodes.end() || !viewport().contains(pixel)) {
    return std::nullopt;
  }
  return found - drawing_->nodes.begin();
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  painter.save();
  const GraphPainter graph{*drawing_, marks_, palette(), font(), selected_};
  if (zoom_ < smallest_legible_zoom) {
    graph.paint_outline(painter, to_pixels(), viewport(), true);
  } else {
    painter.setTransform(to_pixels());
    graph.paint(painter, to_pixels().inverted().mapRect(viewport()).adjusted(-margin, -margin, margin, margin));
  }
  painter.restore();
  paint_overview(painter);
}

void Canvas::paint_overview(QPainter& painter) {
  const QTransform shrink = to_overview();
  if (const QSize size = (overview().size() * devicePixelRatioF()).toSize(); overview_.size() != size) {
    overview_ = QPixmap(size);
    overview_.setDevicePixelRatio(devicePixelRatioF());
    overview_.fill(palette().alternateBase().color());
    QPainter strip(&overview_);
    strip.translate(-overview().topLeft());
    GraphPainter{*drawing_, marks_, palette(), font()}.paint_outline(strip, shrink, overview(), false);
  }
  painter.drawPixmap(overview().topLeft(), overview_);
  const QRectF seen = shrink.mapRect(to_pixels().inverted().mapRect(viewport()));
  painter.setPen(palette().text().color());
  painter.drawRect(seen & overview().adjusted(1, 1, -2, -2));
}

bool Canvas::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) {
    overview_ = {};
  }
  if (event->type() != QEvent::ToolTip) {
    return QWidget::event(event);
  }
  const auto* help = static_cast<QHelpEvent*>(event);
  const std::optional<std::size_t> node = node_at(help->pos());
  QToolTip::showText(help->globalPos(), node ? tooltip_of(drawing_->nodes[*node], marks_.nodes[*node]) : QString(),
                     this);
  return true;
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) { set_zoom(zoom_); }

void Canvas::mousePressEvent(QMouseEvent* event) {
  is_second_click_ = false;
  pressed_at_ = dragged_to_ = event->position();
  mouseMoveEvent(event);
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  if (overview().contains(pressed_at_)) {
    user_pans_by(to_overview().inverted().map(event->position()) - centre_);
  } else if (event->position() != dragged_to_) {
    user_pans_by((std::exchange(dragged_to_, event->position()) - event->position()) / zoom_);
  }
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<std::size_t> node = node_at(event->position());
  if (!node || is_second_click_ ||
      (event->position() - pressed_at_).manhattanLength() >= QApplication::startDragDistance()) {
    return;
  }
  const Drawing::Node& clicked = drawing_->nodes[*node];
  if (clicked.has_handle && to_pixels().mapRect(clicked.handle()).contains(event->position())) {
    Q_EMIT fold_toggled(*node);
  } else {
    Q_EMIT node_chosen(*node);
  }
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
  mousePressEvent(event);
  is_second_click_ = true;
  const std::optional<std::size_t> node = node_at(event->position());
  // On the handle, the first click has done it.
  if (node && drawing_->nodes[*node].source &&
      !to_pixels().mapRect(drawing_->nodes[*node].handle()).contains(event->position())) {
    Q_EMIT fold_toggled(*node);
  }
}

void Canvas::wheelEvent(QWheelEvent* event) {
  if (!event->modifiers().testFlag(Qt::ControlModifier)) {
    const QPoint turn =
        event->modifiers().testFlag(Qt::ShiftModifier) ? event->angleDelta().transposed() : event->angleDelta();
    user_pans_by(-QPointF(turn) * 0.7 / zoom_);
    return;
  }
  const QPointF under_pointer = to_pixels().inverted().map(event->position());
  user_zooms(zoom_ * std::pow(1.0018, event->angleDelta().y()));
  user_pans_by(under_pointer - to_pixels().inverted().map(event->position()));
}

std::vector<std::size_t> Canvas::neighbours(std::size_t node, bool below) const {
  std::vector<std::size_t> found;
  for (const Drawing::Edge& edge : drawing_->edges) {
    if ((below ? edge.from : edge.to) == node) {
      found.push_back(below ? edge.to : edge.from);
    }
  }
  std::ranges::stable_sort(found, {}, [&](std::size_t other) { return drawing_->nodes[other].box.center().x(); });
  return found;
}

void Canvas::follow_edge(std::size_t from, bool downwards) {
  if (std::vector<std::size_t> next = neighbours(from, downwards); !next.empty()) {
    branches_ = std::move(next);
    Q_EMIT node_chosen(std::ranges::min(branches_, {}, [&](std::size_t node) {
      return QLineF(drawing_->nodes[from].box.center(), drawing_->nodes[node].box.center()).length();
    }));
  }
}

void Canvas::change_branch(std::size_t from, bool rightwards) {
  if (std::ranges::count(branches_, from) == 0) {
    const std::vector<std::size_t> above = neighbours(from, false);
    branches_ = above.empty() ? std::vector{from} : neighbours(above.front(), true);
  }
  const std::size_t place = std::ranges::find(branches_, from) - branches_.begin();
  Q_EMIT node_chosen(branches_[(place + (rightwards ? 1 : branches_.size() - 1)) % branches_.size()]);
}

void Canvas::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const bool is_arrow = key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_Left || key == Qt::Key_Right;
  const bool has_nodes = !drawing_->nodes.empty();
  if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus) {
    user_zooms(key == Qt::Key_Minus ? zoom_ / zoom_step : zoom_ * zoom_step);
  } else if (key == Qt::Key_0) {
    user_zooms(1);
  } else if (key == Qt::Key_PageUp || key == Qt::Key_PageDown) {
    user_pans_by({0, (key == Qt::Key_PageUp ? -0.8 : 0.8) * height() / zoom_});
  } else if (has_nodes && (key == Qt::Key_Home || key == Qt::Key_End || (is_arrow && !selected_))) {
    Q_EMIT node_chosen(key == Qt::Key_End ? drawing_->nodes.size() - 1 : 0);
  } else if (selected_ && (key == Qt::Key_Up || key == Qt::Key_Down)) {
    follow_edge(*selected_, key == Qt::Key_Down);
  } else if (selected_ && is_arrow) {
    change_branch(*selected_, key == Qt::Key_Right);
  } else if (selected_ && drawing_->nodes[*selected_].source &&
             (key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_Space)) {
    Q_EMIT fold_toggled(*selected_);
  } else {
    QWidget::keyPressEvent(event);
  }
}

}  // namespace npuscope::window
