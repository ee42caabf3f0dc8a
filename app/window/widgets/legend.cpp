#include "window/widgets/legend.h"

#include <QPainter>

namespace npuscope::window {
namespace {

constexpr int swatch = 11;
constexpr int gap = 4;

int advance_of(const Legend::Entry& entry, const QFontMetrics& metrics) {
  return swatch + 3 * gap + metrics.horizontalAdvance(entry.meaning);
}

}  // namespace

void Legend::set_entries(std::vector<Entry> entries) {
  entries_ = std::move(entries);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
  updateGeometry();
  update();
}

int Legend::width_of(const std::vector<Entry>& entries, const QFontMetrics& metrics) {
  int total = 0;
  for (const Entry& entry : entries) {
    total += advance_of(entry, metrics);
  }
  return total;
}

QSize Legend::sizeHint() const { return {width_of(entries_, fontMetrics()), fontMetrics().height() + gap}; }

void Legend::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  draw(entries_, painter, rect());
}

void Legend::draw(const std::vector<Entry>& entries, QPainter& painter, const QRect& area) {
  QRect rest = area;
  for (const Entry& entry : entries) {
    painter.fillRect(rest.left(), rest.top() + (rest.height() - swatch) / 2, swatch, swatch, entry.fill);
    painter.drawText(rest.adjusted(swatch + gap, 0, 0, 0), Qt::AlignVCenter, entry.meaning);
    rest.translate(advance_of(entry, painter.fontMetrics()), 0);
  }
}

}  // namespace npuscope::window
