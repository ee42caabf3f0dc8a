#include "window/widgets/box_chart.h"

#include <QApplication>
#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <array>
#include <cmath>

#include "window/widgets/colours.h"
#include "window/widgets/legend.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr double gap = 4;
constexpr double least_height = 0.016;  // KiB

QColor colour_of(Hue hue) {
  static const std::array all{colours::blue,   colours::sky,       colours::green,  colours::yellow,
                              colours::orange, colours::vermilion, colours::purple, colours::grey.lighter(130)};
  return all.at(static_cast<int>(hue));
}

// What takes no time, such as a CPU operator, must still be seen.
QRectF area_of(const ChartBox& box, const QTransform& to_pixels) {
  QRectF area = to_pixels.mapRect(QRectF(QPointF(box.left, box.low), QPointF(box.right, box.high)));
  if (box.left == box.right && box.hue == Hue::purple) {
    area.adjust(-2, 0, 2, 0);
  }
  area.setSize(area.size().expandedTo({1, 1}));
  return area;
}

// Marks where `box` lies over those in `open`, and then joins them. Boxes come from left to right.
void dot_shared_bytes(QPainter& painter, const ChartBox& box, const QRectF& area, const QTransform& transform,
                      std::vector<const ChartBox*>& open) {
  std::erase_if(open, [&](const ChartBox* earlier) { return earlier->right <= box.left; });
  for (const ChartBox* earlier : open) {
    if (earlier->low < box.high && box.low < earlier->high) {
      painter.fillRect(area_of(*earlier, transform) & area,
                       QBrush(colour_of(earlier->hue).darker(150), Qt::Dense6Pattern));
    }
  }
  open.push_back(&box);
}

}  // namespace

BoxChart::BoxChart(const char* object_name) {
  setObjectName(object_name);
  setFocusPolicy(Qt::StrongFocus);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void BoxChart::set_chart(Chart chart) {
  chart_ = std::move(chart);
  highlighted_.clear();
  const QFontMetrics metrics = fontMetrics();
  const int line = metrics.height();
  int left = has_lanes() ? 0 : line + metrics.horizontalAdvance("0,000.00");
  for (const std::string& lane : chart_.lanes) {
    left = std::max(left, metrics.horizontalAdvance(to_qt(lane)));
  }
  margins_ = {left + 2 * gap, line + gap + (chart_.peak ? line : 0), 2 * gap, 2 * line + gap};
  setMinimumHeight(static_cast<int>(margins_.top() + margins_.bottom()) +
                   line * (has_lanes() ? static_cast<int>(chart_.lanes.size()) : 6));
  setAccessibleName(to_qt(chart_.y_title.empty() ? chart_.x_title : chart_.y_title));
  fit();
}

void BoxChart::highlight(std::vector<std::size_t> boxes) {
  if (boxes == highlighted_) {
    return;
  }
  highlighted_ = std::move(boxes);
  if (const QRectF bounds = bounds_of(highlighted_); !highlighted_.empty()) {
    QPointF centre = shown_.center();
    if (bounds.right() < shown_.left() || bounds.left() > shown_.right()) {
      centre.setX(bounds.center().x());
    }
    if (bounds.bottom() < shown_.top() || bounds.top() > shown_.bottom()) {
      centre.setY(bounds.center().y());
    }
    show_part(shown_.translated(centre - shown_.center()));
  }
  update();
}

void BoxChart::mark(std::optional<double> x, std::optional<double> y) {
  marked_x_ = x;
  marked_y_ = y;
  update();
}

void BoxChart::fit() { show_part({0, 0, chart_.width, chart_.height}); }

void BoxChart::zoom_to_highlighted() {
  if (!highlighted_.empty()) {
    zoom_to(bounds_of(highlighted_));
  }
}

void BoxChart::zoom_to(const QRectF& bounds) {
  const double x = std::max(bounds.width() / 2, has_lanes() && bounds.width() == 0 ? chart_.width / 100 : 2);
  const double y = has_lanes() ? chart_.height : bounds.height() / 2;
  show_part(bounds.adjusted(-x, -y, x, y));
}

QRectF BoxChart::bounds_of(const std::vector<std::size_t>& boxes) const {
  QRectF bounds(QPointF(chart_.width, chart_.height), QPointF(0, 0));
  for (const std::size_t index : boxes) {
    const ChartBox& box = chart_.boxes[index];
    bounds.setCoords(std::min(bounds.left(), box.left), std::min(bounds.top(), box.low),
                     std::max(bounds.right(), box.right), std::max(bounds.bottom(), box.high));
  }
  return bounds;
}

void BoxChart::show_part(QRectF part) {
  const double width = std::min(std::max(part.width(), 4.0), chart_.width);
  const double height = std::min(std::max(part.height(), least_height), chart_.height);
  shown_ = {std::clamp(part.center().x() - width / 2, 0.0, chart_.width - width),
            std::clamp(part.center().y() - height / 2, 0.0, chart_.height - height), width, height};
  update();
}

void BoxChart::zoom(QPointF centre, double x_factor, double y_factor) {
  y_factor = has_lanes() ? 1 : y_factor;
  show_part({centre.x() - (centre.x() - shown_.left()) * x_factor, centre.y() - (centre.y() - shown_.top()) * y_factor,
             shown_.width() * x_factor, shown_.height() * y_factor});
}

QTransform BoxChart::to_pixels() const {
  const QRectF area = frame();
  return QTransform::fromTranslate(area.left(), has_lanes() ? area.top() : area.bottom())
      .scale(area.width() / shown_.width(), (has_lanes() ? 1 : -1) * area.height() / shown_.height())
      .translate(-shown_.left(), -shown_.top());
}

QRectF BoxChart::pixels_of(std::size_t box) const { return area_of(chart_.boxes.at(box), to_pixels()); }

int BoxChart::box_at(QPointF pixel) const {
  if (!frame().adjusted(-2, 0, 2, 0).contains(pixel)) {
    return -1;
  }
  const QTransform transform = to_pixels();
  for (const double reach : {0.0, 3.0}) {
    for (std::size_t box = chart_.boxes.size(); box-- > 0;) {
      if (area_of(chart_.boxes[box], transform).adjusted(-reach, -reach, reach, reach).contains(pixel)) {
        return static_cast<int>(box);
      }
    }
  }
  return -1;
}

void BoxChart::paint_legend(QPainter& painter) const {
  const double line = fontMetrics().height();
  double x = gap;
  if (has_lanes()) {
    painter.drawText(QRectF(x, 0, width(), line), Qt::AlignVCenter, tr("Limited by:"));
    x += 2 * gap + fontMetrics().horizontalAdvance(tr("Limited by:"));
  }
  std::vector<Legend::Entry> entries;
  entries.reserve(chart_.legend.size() + 1);
  for (const auto& [hue, meaning] : chart_.legend) {
    entries.push_back({colour_of(hue), to_qt(meaning)});
  }
  if (std::ranges::any_of(chart_.boxes, [](const ChartBox& box) { return box.hatched > 0; })) {
    entries.push_back({QBrush(palette().text().color(), Qt::BDiagPattern), tr("padding")});
  }
  Legend::draw(entries, painter, QRectF(x, 0, width(), line).toRect());
}

void BoxChart::paint_axes(QPainter& painter) const {
  const QRectF area = frame();
  const QTransform transform = to_pixels();
  const double line = fontMetrics().height();
  const QColor faint = colours::tinted(palette().base().color(), palette().text().color(), 0.12F);
  const auto label_left = [&](double y, const QString& text) {
    painter.drawText(QRectF(0, y - line / 2, area.left() - gap, line), Qt::AlignRight | Qt::AlignVCenter, text);
  };
  painter.fillRect(area, palette().base());
  const double room = fontMetrics().horizontalAdvance(to_qt(tick_text(std::round(shown_.right())))) + 8 * gap;
  for (const double tick : axis_ticks(shown_.left(), shown_.right(), area.width() / room, 1)) {
    const double x = transform.map(QPointF(tick, 0)).x();
    const QString text = to_qt(tick_text(tick));
    const double half = fontMetrics().horizontalAdvance(text) / 2.0 + 1;
    painter.fillRect(QRectF(x, area.top(), 1, area.height()), faint);
    painter.drawText(QRectF(std::min(x, width() - half) - half, area.bottom() + 2, 2 * half, line), Qt::AlignCenter,
                     text);
  }
  painter.drawText(QRectF(area.left(), height() - line, area.width(), line), Qt::AlignCenter, to_qt(chart_.x_title));
  for (std::size_t lane = 0; lane < chart_.lanes.size(); ++lane) {
    if (!chart_.lanes[lane].empty()) {
      const bool is_double = lane + 1 < chart_.lanes.size() && chart_.lanes[lane + 1].empty();
      const auto top = static_cast<double>(lane);
      painter.fillRect(QRectF(area.left(), transform.map(QPointF(0, top)).y(), area.width(), 1), faint);
      label_left(transform.map(QPointF(0, top + (is_double ? 1 : 0.5))).y(), to_qt(chart_.lanes[lane]));
    }
  }
  if (!has_lanes()) {
    for (const double tick : axis_ticks(shown_.top(), shown_.bottom(), area.height() / (2 * line), 0.01)) {
      const double y = transform.map(QPointF(0, tick)).y();
      painter.fillRect(QRectF(area.left(), y, area.width(), 1), faint);
      label_left(y, to_qt(tick_text(tick)));
    }
    painter.save();
    painter.rotate(-90);
    painter.drawText(QRectF(-height(), 0, height() - line, line), Qt::AlignCenter, to_qt(chart_.y_title));
    painter.restore();
  }
}

void BoxChart::paint_boxes(QPainter& painter) const {
  const QTransform transform = to_pixels();
  const QRectF visible = frame().adjusted(-2, 0, 2, 0);
  const QFontMetrics metrics = fontMetrics();
  QRect previous;
  std::vector<const ChartBox*> open;  // earlier buffers that a later one may lie over
  for (const ChartBox& box : chart_.boxes) {
    const QRectF whole = area_of(box, transform);
    const QRectF area = whole & visible;
    if (area.isEmpty() || area.toRect() == previous) {
      continue;
    }
    previous = area.toRect();
    // Buffers of one kind take turns at three shades, so that neighbours differ.
    const float paleness = has_lanes() ? 0 : 0.16F * static_cast<float>(box.item.value_or(0) % 3);
    const QColor fill = colours::tinted(colour_of(box.hue), Qt::white, box.hue == Hue::blue ? paleness / 2 : paleness);
    const bool is_large = std::min(area.width(), area.height()) > 3;
    painter.fillRect(area, is_large ? fill.darker(170) : fill);
    if (!is_large) {
      continue;
    }
    painter.fillRect(area.adjusted(1, 1, 0, 0), fill);
    if (!has_lanes()) {
      dot_shared_bytes(painter, box, area, transform, open);
    }
    if (box.hatched > 0) {
      painter.fillRect(QRectF(whole.topLeft(), QSizeF(whole.width(), whole.height() * box.hatched)) & area,
                       QBrush(fill.darker(170), Qt::BDiagPattern));
    }
    // A tall, narrow box has its label on its side.
    const bool is_upright = area.height() > 2 * area.width() && area.width() < 4 * metrics.height();
    const QSizeF room = is_upright ? area.size().transposed() : area.size();
    if (room.width() > 3 * metrics.height() && room.height() >= metrics.ascent()) {
      painter.save();
      painter.setPen(box.hue == Hue::blue ? Qt::white : Qt::black);
      painter.translate(area.center());
      painter.rotate(is_upright ? -90 : 0);
      painter.drawText(QRectF(QPointF(3 - room.width() / 2, -room.height() / 2), room),
                       Qt::AlignVCenter | Qt::TextDontClip | Qt::TextSingleLine,
                       metrics.elidedText(to_qt(box.label), Qt::ElideRight, static_cast<int>(room.width()) - 5));
      painter.restore();
    }
  }
}

void BoxChart::paint_marks(QPainter& painter) const {
  const QRectF area = frame();
  const QTransform transform = to_pixels();
  const QColor ink = palette().text().color();
  const auto is_in_sight = [&](double x) { return x >= shown_.left() && x <= shown_.right(); };
  painter.setPen(QPen(ink, highlighted_.size() > 1 ? 1 : 2));
  for (const std::size_t box : highlighted_) {
    if (const QRectF part = area_of(chart_.boxes[box], transform) & area.adjusted(-2, 0, 2, 0); !part.isEmpty()) {
      painter.drawRect(part);
    }
  }
  painter.setPen(QPen(ink, 1));
  if (marked_x_ && is_in_sight(*marked_x_)) {
    const double x = transform.map(QPointF(*marked_x_, 0)).x();
    painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
  }
  if (marked_y_ && *marked_y_ >= shown_.top() && *marked_y_ <= shown_.bottom()) {
    const double y = transform.map(QPointF(0, *marked_y_)).y();
    painter.drawLine(QLineF(area.left(), y, area.right(), y));
  }
  if (chart_.peak && is_in_sight(*chart_.peak)) {
    const double x = transform.map(QPointF(*chart_.peak, 0)).x();
    const double line = fontMetrics().height();
    painter.drawText(QRectF(std::min(x, width() - 1.5 * line) - 2 * line, area.top() - line, 4 * line, line),
                     Qt::AlignCenter, tr("peak"));
    painter.setPen(QPen(ink, 1, Qt::DashLine));
    painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
  }
}

void BoxChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(palette().windowText().color());
  paint_legend(painter);
  paint_axes(painter);
  paint_boxes(painter);
  paint_marks(painter);
}

bool BoxChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) {
    return QWidget::event(event);
  }
  const auto* help = static_cast<QHelpEvent*>(event);
  const int box = box_at(help->pos());
  QToolTip::showText(help->globalPos(),
                     plain_tooltip(box < 0 ? tr("Scroll to zoom, drag to pan, and double-click a box to zoom to it.")
                                           : to_qt(chart_.boxes[box].details)),
                     this);
  return true;
}

void BoxChart::wheelEvent(QWheelEvent* event) {
  const double factor = std::pow(0.998, event->angleDelta().y());
  const bool is_vertical = !has_lanes() && event->modifiers().testFlag(Qt::ControlModifier);
  zoom(to_pixels().inverted().map(event->position()), is_vertical ? 1 : factor, is_vertical ? factor : 1);
}

void BoxChart::keyPressEvent(QKeyEvent* event) {
  const QPointF centre = highlighted_.empty() ? shown_.center() : bounds_of(highlighted_).center();
  switch (event->key()) {
    case Qt::Key_Left: Q_EMIT stepped(-1); break;
    case Qt::Key_Right: Q_EMIT stepped(1); break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoom(centre, 0.5, 0.5); break;
    case Qt::Key_Minus: zoom(centre, 2, 2); break;
    case Qt::Key_0: fit(); break;
    case Qt::Key_Z: zoom_to_highlighted(); break;
    default: QWidget::keyPressEvent(event);
  }
}

void BoxChart::mousePressEvent(QMouseEvent* event) {
  grabbed_ = event->position();
  has_dragged_ = false;
}

void BoxChart::mouseMoveEvent(QMouseEvent* event) {
  if (has_dragged_ || (event->position() - grabbed_).manhattanLength() >= QApplication::startDragDistance()) {
    const QTransform from_pixels = to_pixels().inverted();
    show_part(shown_.translated(from_pixels.map(grabbed_) - from_pixels.map(event->position())));
    grabbed_ = event->position();
    has_dragged_ = true;
  }
}

void BoxChart::mouseReleaseEvent(QMouseEvent* event) {
  if (!has_dragged_ && event->button() == Qt::LeftButton && frame().adjusted(-2, 0, 2, 0).contains(event->position())) {
    Q_EMIT clicked(to_pixels().inverted().map(event->position()), box_at(event->position()));
  }
}

void BoxChart::mouseDoubleClickEvent(QMouseEvent* event) {
  // The release that follows is over another place.
  has_dragged_ = true;
  if (const int box = box_at(event->position()); box >= 0) {
    zoom_to(bounds_of({static_cast<std::size_t>(box)}));
  } else {
    fit();
  }
}

}  // namespace npuscope::window
