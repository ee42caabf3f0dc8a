#include "window/graph/canvas.h"

#include <QApplication>
#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

#include "base/text.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr double overview_width = 30;
constexpr double margin = 14;
constexpr double smallest_legible_zoom = 0.35;

void paint_edge(QPainter& painter, const QPainterPath& path, const QColor& colour) {
  painter.strokePath(path, QPen(colour, 1.2));
  const QPointF tip = path.currentPosition();
  QLineF back(tip, path.elementAt(path.elementCount() - 2));
  back.setLength(7);
  const QPointF across(back.dy() / 2, -back.dx() / 2);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  painter.drawPolygon(QPolygonF({tip, back.p2() + across, back.p2() - across}));
}

QString sign_of(Change change) {
  switch (change) {
    case Change::removed: return "−";
    case Change::added: return "+";
    default: return "~";
  }
}

QString tooltip_of(const Drawing::Node& node) {
  QStringList lines{node.operation ? to_qt(node.operation->label()) : to_qt(printable(node.tensor->name))};
  if (node.operation && !node.operation->note.empty()) {
    lines << to_qt(node.operation->note);
  }
  if (node.operation && node.operation->stays_on_cpu) {
    lines << Canvas::tr("On the CPU: %1").arg(to_qt(node.operation->stays_on_cpu->reason));
  }
  return plain_tooltip(lines.join('\n'));
}

}  // namespace

QColor colour_of(Change change) {
  switch (change) {
    case Change::removed: return colours::vermilion;
    case Change::added: return colours::blue;
    case Change::changed: return colours::yellow;
    default: return colours::grey;
  }
}

Canvas::Canvas(const char* object_name) {
  setObjectName(object_name);
  setFocusPolicy(Qt::StrongFocus);
  setMinimumSize(120, 100);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void Canvas::show_drawing(DrawingRef drawing, std::map<int, Change> changes) {
  drawing_ = std::move(drawing);
  changes_ = std::move(changes);
  selected_.reset();
  anchor_.reset();
  move_to(centre_);
}

Change Canvas::change_of(std::size_t node) const {
  const OperationRef& operation = drawing_->nodes[node].operation;
  const auto found = operation ? changes_.find(operation->id) : changes_.end();
  return found == changes_.end() ? Change::none : found->second;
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

void Canvas::fit() {
  const QSizeF size = drawing_->bounds.size() + QSizeF(2 * margin, 2 * margin);
  set_zoom(std::min({viewport().width() / size.width(), viewport().height() / size.height(), 1.0}));
}

std::optional<std::size_t> Canvas::node_at(const QPointF& pixel) const {
  const QPointF point = to_pixels().inverted().map(pixel);
  const auto found =
      std::ranges::find_if(drawing_->nodes, [&](const Drawing::Node& node) { return node.box.contains(point); });
  if (found == drawing_->nodes.end() || !viewport().contains(pixel)) {
    return std::nullopt;
  }
  return found - drawing_->nodes.begin();
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  painter.save();
  paint_graph(painter);
  painter.restore();
  paint_overview(painter);
}

void Canvas::paint_graph(QPainter& painter) const {
  const bool is_detailed = zoom_ >= smallest_legible_zoom;
  painter.setRenderHint(QPainter::Antialiasing, is_detailed);
  painter.setTransform(to_pixels());
  const QRectF visible = to_pixels().inverted().mapRect(viewport()).adjusted(-margin, -margin, margin, margin);
  painter.setPen(QPen(colours::grey, 0));
  for (const Drawing::Edge& edge : drawing_->edges) {
    if (!edge.path.controlPointRect().adjusted(-1, -1, 1, 1).intersects(visible)) {
      continue;
    }
    if (is_detailed) {
      paint_edge(painter, edge.path,
                 selected_ == edge.from || selected_ == edge.to ? palette().text().color() : colours::grey);
    } else {
      painter.drawPath(edge.path);
    }
  }
  for (std::size_t node = 0; node < drawing_->nodes.size(); ++node) {
    const QRectF& box = drawing_->nodes[node].box;
    if (box.intersects(visible)) {
      is_detailed ? paint_node(painter, node)
                  : painter.fillRect(box, selected_ == node ? palette().text().color() : colour_of(change_of(node)));
    }
  }
}

void Canvas::paint_node(QPainter& painter, std::size_t index) const {
  const Drawing::Node& node = drawing_->nodes[index];
  const Change change = change_of(index);
  const QColor paper = palette().base().color();
  const QColor ink = palette().text().color();
  const bool is_on_cpu = node.operation && node.operation->stays_on_cpu;
  const double radius = node.operation ? 4 : 16;
  if (selected_ == index) {
    painter.setPen(QPen(ink, 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(node.box.adjusted(-4, -4, 4, 4), radius + 3, radius + 3);
  }
  const QColor plain = colours::tinted(paper, is_on_cpu ? colours::purple : ink, is_on_cpu ? 0.35F : 0.05F);
  painter.setBrush(change == Change::none ? plain : colours::tinted(paper, colour_of(change), 0.25F));
  painter.setPen(is_on_cpu ? QPen(colours::purple.darker(140), 2, Qt::DashLine)
                           : QPen(colour_of(change).darker(115), 1.2));
  painter.drawRoundedRect(node.box, radius, radius);

  QFont bold = font();
  bold.setBold(true);
  QRectF line(node.box.topLeft() + QPointF(0, node_padding), QSizeF(node.box.width(), QFontMetricsF(font()).height()));
  painter.setFont(bold);
  if (change != Change::none) {
    const QRectF badge(node.box.topLeft() - QPointF(7, 7), QSizeF(15, 15));
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour_of(change));
    painter.drawEllipse(badge);
    painter.setPen(change == Change::changed ? Qt::black : Qt::white);
    painter.drawText(badge, Qt::AlignCenter, sign_of(change));
  }
  painter.setPen(ink);
  painter.drawText(line, Qt::AlignCenter, node.title);
  painter.setFont(font());
  line.translate(0, line.height());
  painter.drawText(line, Qt::AlignCenter, node.type);
  painter.setPen(colours::tinted(paper, ink, 0.72F));
  painter.drawText(line.translated(0, line.height()), Qt::AlignCenter, node.caption);
}

void Canvas::paint_overview(QPainter& painter) const {
  painter.fillRect(overview(), palette().alternateBase());
  const QTransform shrink = to_overview();
  // The changes go on top, since many nodes may share a pixel.
  for (const bool changes : {false, true}) {
    for (std::size_t node = 0; node < drawing_->nodes.size(); ++node) {
      if (const Change change = change_of(node); (change != Change::none) == changes) {
        QRectF mark = shrink.mapRect(drawing_->nodes[node].box);
        mark.setSize(mark.size().expandedTo(changes ? QSizeF(4, 2) : QSizeF(2, 1)));
        painter.fillRect(mark,
                         changes ? colour_of(change) : colours::tinted(palette().base().color(), colours::grey, 0.5F));
      }
    }
  }
  const QRectF seen = shrink.mapRect(to_pixels().inverted().mapRect(viewport()));
  painter.setPen(palette().text().color());
  painter.drawRect(seen & overview().adjusted(1, 1, -2, -2));
}

bool Canvas::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) {
    return QWidget::event(event);
  }
  const auto* help = static_cast<QHelpEvent*>(event);
  const std::optional<std::size_t> node = node_at(help->pos());
  QToolTip::showText(help->globalPos(), node ? tooltip_of(drawing_->nodes[*node]) : QString(), this);
  return true;
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) { set_zoom(zoom_); }

void Canvas::mousePressEvent(QMouseEvent* event) {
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
  if (node && (event->position() - pressed_at_).manhattanLength() < QApplication::startDragDistance()) {
    Q_EMIT node_chosen(*node);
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
  set_zoom(zoom_ * std::pow(1.0018, event->angleDelta().y()));
  Q_EMIT zoomed(zoom_);
  user_pans_by(under_pointer - to_pixels().inverted().map(event->position()));
}

void Canvas::keyPressEvent(QKeyEvent* event) {
  if ((event->key() != Qt::Key_Up && event->key() != Qt::Key_Down) || drawing_->nodes.empty()) {
    QWidget::keyPressEvent(event);
  } else if (!selected_) {
    Q_EMIT node_chosen(0);
  } else if (const std::size_t next = event->key() == Qt::Key_Up ? *selected_ - 1 : *selected_ + 1;
             next < drawing_->nodes.size()) {
    Q_EMIT node_chosen(next);
  }
}

}  // namespace npuscope::window
