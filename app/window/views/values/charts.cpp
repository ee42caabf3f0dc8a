#include "window/views/values/charts.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "analysis/charts.h"
#include "window/widgets/colours.h"

namespace npuscope::window::values {
namespace {

constexpr int shades = 255;

void put(QPainter& painter, QPointF at, Qt::Alignment side, const QString& text) {
  constexpr double room = 2000;
  const auto reach = [&](Qt::AlignmentFlag start, Qt::AlignmentFlag end) {
    return room / 2 * (1 + static_cast<int>(side.testFlag(end)) - static_cast<int>(side.testFlag(start)));
  };
  const double left = reach(Qt::AlignLeft, Qt::AlignRight);
  const double top = reach(Qt::AlignTop, Qt::AlignBottom);
  painter.drawText(QRectF(at.x() - left, at.y() - top, room, room), side.toInt(), text);
}

void put_upright(QPainter& painter, QPointF at, const QString& text) {
  painter.save();
  painter.translate(at);
  painter.rotate(-90);
  put(painter, {}, Qt::AlignHCenter | Qt::AlignTop, text);
  painter.restore();
}

QString number(double value) { return QString::number(value, 'g', 5); }

}  // namespace

HeatMap::HeatMap() {
  setObjectName("heat_map");
  setMinimumHeight(90);
}

void HeatMap::show_plane(std::shared_ptr<const Series> series, const Planes& planes, std::int64_t plane,
                         bool is_difference) {
  if (series == series_ && plane == plane_) {
    return;
  }
  series_ = series && !series->values.empty() ? std::move(series) : nullptr;
  planes_ = planes;
  plane_ = plane;
  is_difference_ = is_difference;
  if (series_) {
    range_ = range_of_plane();
  }
  image_ = {};
  update();
}

void HeatMap::mark(std::int64_t index) {
  marked_ = index;
  update();
}

QRectF HeatMap::area() const {
  const int letter = fontMetrics().averageCharWidth();
  const int line = fontMetrics().height();
  QRectF room = QRectF(rect()).adjusted(line + 7 * letter, line / 2.0, -16 * letter, -2 * line - 2);
  if (planes_.count > 1 || planes_.rows == planes_.columns) {
    const double side = std::min(room.width() / static_cast<double>(planes_.columns),
                                 room.height() / static_cast<double>(planes_.rows));
    room.setWidth(std::min(room.width(), std::max(side * static_cast<double>(planes_.columns), room.width() / 3)));
  }
  return room;
}

QRectF HeatMap::cell(std::int64_t row, std::int64_t column) const {
  const QRectF whole = area();
  const double across = whole.width() / static_cast<double>(planes_.columns);
  const double down = whole.height() / static_cast<double>(planes_.rows);
  return {whole.left() + static_cast<double>(column) * across, whole.top() + static_cast<double>(row) * down, across,
          down};
}

std::pair<double, double> HeatMap::range_of_plane() const {
  double low = series_->lowest;
  double high = series_->highest;
  if (planes_.count > 1) {
    std::swap(low, high);
    const double* values = &series_->values[planes_.index(plane_, 0, 0)];
    for (std::int64_t pixel = 0; pixel < planes_.rows * planes_.columns; ++pixel) {
      if (const double value = values[pixel * planes_.channels]; std::isfinite(value)) {
        low = std::min(low, value);
        high = std::max(high, value);
      }
    }
  }
  const double farthest = low == 0 && high == 0 ? 1 : std::max(-low, high);
  return is_difference_ ? std::pair(-farthest, farthest) : std::pair(low, high);
}

QColor HeatMap::colour_of(double share) const {
  const auto outwards = static_cast<float>(std::abs(2 * share - 1));
  if (is_difference_) {
    return colours::tinted(palette().base().color(), share < 0.5 ? colours::blue : colours::vermilion, outwards);
  }
  return colours::tinted(colours::grey, share < 0.5 ? colours::blue.darker(220) : colours::yellow, outwards);
}

QImage HeatMap::image_of(QSize size) const {
  const auto [low, high] = range_;
  std::vector<QRgb> shade_colours(shades);
  for (int shade = 0; shade < shades; ++shade) {
    shade_colours[shade] = colour_of(shade / (shades - 1.0)).rgb();
  }
  QImage image(size, QImage::Format_RGB32);
  for (int y = 0; y < size.height(); ++y) {
    const std::int64_t end_row = (y + 1) * planes_.rows / size.height();
    for (int x = 0; x < size.width(); ++x) {
      const std::int64_t end_column = (x + 1) * planes_.columns / size.width();
      double extreme = 0;
      for (std::int64_t row = y * planes_.rows / size.height(); row < end_row; ++row) {
        const double* values = &series_->values[planes_.index(plane_, row, 0)];
        for (std::int64_t column = x * planes_.columns / size.width(); column < end_column; ++column) {
          const double offset = values[column * planes_.channels] - (low + high) / 2;
          extreme = std::abs(offset) > std::abs(extreme) ? offset : extreme;
        }
      }
      const double share = high > low ? std::clamp(0.5 + extreme / (high - low), 0.0, 1.0) : 0.5;
      image.setPixel(x, y, shade_colours[std::lround(share * (shades - 1))]);
    }
  }
  return image;
}

void HeatMap::paint_key(QPainter& painter) const {
  const QRectF key(area().right() + 10, area().top(), 12, area().height());
  QLinearGradient gradient(key.bottomLeft(), key.topLeft());
  const auto [low, high] = range_;
  for (const double share : {0.0, 0.5, 1.0}) {
    gradient.setColorAt(share, colour_of(share));
    put(painter, {key.right() + 4, key.bottom() - share * key.height()}, Qt::AlignLeft | Qt::AlignVCenter,
        number(std::lerp(low, high, share)));
  }
  painter.fillRect(key, gradient);
  painter.drawRect(key);
}

void HeatMap::paintEvent(QPaintEvent* /*event*/) {
  const QRectF whole = area();
  if (!series_ || whole.width() < 1 || whole.height() < 1) {
    return;
  }
  const QSize pixels(static_cast<int>(std::min(static_cast<double>(planes_.columns), whole.width())),
                     static_cast<int>(std::min(static_cast<double>(planes_.rows), whole.height())));
  if (image_.size() != pixels) {
    image_ = image_of(pixels);
  }
  QPainter painter(this);
  painter.setPen(palette().text().color());
  painter.drawImage(whole, image_);
  painter.drawRect(whole);
  paint_key(painter);
  for (const std::int64_t row : {std::int64_t{0}, planes_.rows - 1}) {
    put(painter, {whole.left() - 4, cell(row, 0).center().y()}, Qt::AlignRight | Qt::AlignVCenter,
        QString::number(row));
  }
  for (const std::int64_t column : {std::int64_t{0}, planes_.columns - 1}) {
    put(painter, {cell(0, column).center().x(), whole.bottom() + 1}, Qt::AlignHCenter | Qt::AlignTop,
        QString::number(column));
  }
  const bool is_map = planes_.count > 1;
  put(painter, {whole.center().x(), static_cast<double>(height())}, Qt::AlignHCenter | Qt::AlignBottom,
      is_map ? QObject::tr("Column (axis 2)") : QObject::tr("Column"));
  put_upright(painter, {0, whole.center().y()}, is_map ? QObject::tr("Row (axis 1)") : QObject::tr("Row"));
  if (marked_ >= 0 && planes_.plane_of(marked_) == plane_) {
    const std::int64_t pixel = marked_ / planes_.channels;
    const QRectF box = cell(pixel / planes_.columns % planes_.rows, pixel % planes_.columns).adjusted(-1, -1, 1, 1);
    painter.setPen(QPen(palette().base(), 4));
    painter.drawRect(box);
    painter.setPen(QPen(palette().text(), 2));
    painter.drawRect(box);
  }
}

void HeatMap::mousePressEvent(QMouseEvent* event) {
  if (!series_ || !area().contains(event->position())) {
    return;
  }
  const QRectF first = cell(0, 0);
  const QPointF offset = event->position() - first.topLeft();
  on_click(planes_.index(plane_, std::min(static_cast<std::int64_t>(offset.y() / first.height()), planes_.rows - 1),
                         std::min(static_cast<std::int64_t>(offset.x() / first.width()), planes_.columns - 1)));
}

void HeatMap::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) {
    image_ = {};
  }
  QWidget::changeEvent(event);
}

HistogramChart::HistogramChart() { setObjectName("value_histogram"); }

void HistogramChart::show_histogram(Histogram histogram, QString axis_title) {
  histogram_ = std::move(histogram);
  axis_title_ = std::move(axis_title);
  update();
}

void HistogramChart::paintEvent(QPaintEvent* /*event*/) {
  const std::vector<std::int64_t>& counts = histogram_.counts;
  const int letter = fontMetrics().averageCharWidth();
  const int line = fontMetrics().height();
  const QRectF area = QRectF(rect()).adjusted(line + 10 * letter, line / 2.0, -5 * letter, -2 * line - 4);
  const double span = histogram_.width * static_cast<double>(counts.size());
  if (counts.empty() || area.width() < 1 || area.height() < 1 || !std::isfinite(span) || span <= 0) {
    return;
  }
  QPainter painter(this);
  painter.fillRect(area, palette().base());
  // The axis starts below 1, so that a single element has a bar.
  const double top = std::log10(static_cast<double>(std::ranges::max(counts)) + 1) + 0.5;
  const auto y_of = [&](double count) { return area.bottom() - area.height() * (std::log10(count) + 0.4) / top; };
  const auto x_of = [&](double value) { return area.left() + area.width() * (value - histogram_.start) / span; };
  const std::int64_t factor = area.height() / top < line ? 100 : 10;
  for (std::int64_t count = 1; y_of(static_cast<double>(count)) >= area.top(); count *= factor) {
    const double y = y_of(static_cast<double>(count));
    painter.setPen(colours::tinted(palette().base().color(), colours::grey, 0.3F));
    painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
    painter.setPen(palette().text().color());
    put(painter, {area.left() - 4, y}, Qt::AlignRight | Qt::AlignVCenter, QString::number(count));
  }
  const double bar = area.width() / static_cast<double>(counts.size());
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] > 0) {
      const double left = area.left() + static_cast<double>(bin) * bar;
      painter.fillRect(
          QRectF(QPointF(left + 1, y_of(static_cast<double>(counts[bin]))), QPointF(left + bar, area.bottom())),
          colours::sky);
    }
  }
  for (const double value : axis_ticks(histogram_.start, histogram_.start + span, area.width() / (12 * letter),
                                       histogram_.width == 1 ? 1 : 0)) {
    painter.drawLine(QPointF(x_of(value), area.bottom()), QPointF(x_of(value), area.bottom() + 3));
    put(painter, {x_of(value), area.bottom() + 3}, Qt::AlignHCenter | Qt::AlignTop, number(value));
  }
  painter.drawRect(area);
  put(painter, {area.center().x(), static_cast<double>(height())}, Qt::AlignHCenter | Qt::AlignBottom, axis_title_);
  put_upright(painter, {0, area.center().y()}, QObject::tr("Elements (log)"));
}

}  // namespace npuscope::window::values
