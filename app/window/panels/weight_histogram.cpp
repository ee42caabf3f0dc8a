#include "window/panels/weight_histogram.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {

WeightHistogram::WeightHistogram() {
  setObjectName("weight_histogram");
  setFixedHeight(8 * fontMetrics().height());
}

void WeightHistogram::show_histogram(ConstantHistogram histogram) {
  histogram_ = std::move(histogram);
  update();
}

std::int64_t WeightHistogram::tallest() const {
  return histogram_.counts.empty() ? 1 : std::ranges::max(histogram_.counts);
}

QRectF WeightHistogram::plot_area() const {
  const double line = fontMetrics().height();
  return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance(grouped(tallest())) + 8, line + 6, -6, -line - 4);
}

QString WeightHistogram::value_text(double value) const {
  return histogram_.is_integer ? QString::number(value, 'f', 0) : QString::number(value, 'g', 4);
}

void WeightHistogram::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  const QRectF area = plot_area();
  const double bar = area.width() / static_cast<double>(std::max<std::size_t>(histogram_.counts.size(), 1));
  double x = area.left();
  for (const std::int64_t count : histogram_.counts) {
    // A lone outlier matters, and so stays visible.
    const double share = static_cast<double>(count) / static_cast<double>(tallest());
    const double height = count == 0 ? 0 : std::max(area.height() * share, 1.5);
    painter.fillRect(QRectF(x, area.bottom() - height, bar > 6 ? bar - 1 : bar, height), colours::sky);
    x += bar;
  }
  painter.setPen(colours::grey);
  painter.drawPolyline(QPolygonF({area.topLeft(), area.bottomLeft(), area.bottomRight()}));
  painter.setPen(palette().text().color());
  const QRectF beside(0, area.top() - 2, area.left() - 4, area.height() + 4);
  painter.drawText(beside, Qt::AlignRight | Qt::AlignTop, grouped(tallest()));
  painter.drawText(beside, Qt::AlignRight | Qt::AlignBottom, "0");
  const QRectF below(area.bottomLeft() + QPointF(0, 2), QSizeF(area.width(), fontMetrics().height()));
  painter.drawText(below, Qt::AlignLeft, value_text(histogram_.low));
  painter.drawText(below, Qt::AlignHCenter, tr("stored value"));
  painter.drawText(below, Qt::AlignRight, value_text(histogram_.high));
  painter.drawText(rect().adjusted(4, 2, 0, 0), Qt::AlignLeft,
                   tr("Counts of %1 values; %2 are 0").arg(grouped(histogram_.total), grouped(histogram_.zeros)));
}

bool WeightHistogram::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || histogram_.counts.empty()) {
    return QWidget::event(event);
  }
  const auto* help = static_cast<QHelpEvent*>(event);
  const auto bins = static_cast<double>(histogram_.counts.size());
  const double place = (help->pos().x() - plot_area().left()) / plot_area().width() * bins;
  const auto bin = static_cast<std::size_t>(std::clamp(place, 0.0, bins - 1));
  const double from = histogram_.low + static_cast<double>(bin) * histogram_.bin_width;
  const double to = std::min(from + histogram_.bin_width - (histogram_.is_integer ? 1 : 0), histogram_.high);
  QToolTip::showText(help->globalPos(),
                     tr("%1 to %2: %3").arg(value_text(from), value_text(to), grouped(histogram_.counts[bin])), this);
  return true;
}

}  // namespace npuscope::window
