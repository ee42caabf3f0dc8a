#pragma once

#include <QPainter>

#include "window/graph/marks.h"

namespace npuscope::window {

inline constexpr double smallest_legible_zoom = 0.35;

// Paints a drawing, for the screen or for a file. It may be used on any thread.
struct GraphPainter {
  const Drawing& drawing;
  const Marks& marks;
  QPalette palette;
  QFont font;
  std::optional<std::size_t> selected;

  // Whatever meets `visible`, in the drawing's own coordinates.
  void paint(QPainter& painter, const QRectF& visible) const;
  // Bare boxes and lines, for when text would be too small. `shrink` gives pixels; `area` is in pixels.
  void paint_outline(QPainter& painter, const QTransform& shrink, const QRectF& area, bool with_edges) const;
};

}  // namespace npuscope::window
