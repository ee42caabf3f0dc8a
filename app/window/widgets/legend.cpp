#include "window/widgets/legend.h"

#include <QPainter>

namespace npuscope::window {
namespace {

constexpr int swatch = 11;
constexpr int gap = 4;

}  // namespace

void Legend::set_entries(std::vector<Entry> entries) {
  entries_ = std::move(entries);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
  updateGeometry();
  update();
}

int Legend::width_of(const Entry& entry) const {
  return swatch + 4 * gap + fontMetrics().horizontalAdvance(entry.meaning);
}

QSize Legend::sizeHint() const {
  int total = 0;
  for (const Entry& entry : entries_) {
    total += width_of(entry);
  }
  return {total, fontMetrics().height() + gap};
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  draw(painter, rect());
}

void Legend::draw(QPainter& painter, const QRect& area) const {
  int x = 0;
  for (const Entry& entry : entries_) {
    painter.fillRect(x, (area.height() - swatch) / 2, swatch, swatch, entry.colour);
    painter.drawText(area.adjusted(x + swatch + gap, 0, 0, 0), Qt::AlignVCenter, entry.meaning);
    x += width_of(entry);
  }
}

}  // namespace npuscope::window
