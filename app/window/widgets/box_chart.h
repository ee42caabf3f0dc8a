#pragma once

#include <QWidget>
#include <optional>
#include <vector>

#include "analysis/charts.h"

namespace npuscope::window {

// Paints a Chart, with its legend. The wheel zooms, a drag pans, and a double click zooms to a box.
class BoxChart : public QWidget {
  Q_OBJECT

 public:
  explicit BoxChart(const char* object_name);

  // Shows the whole of it.
  void set_chart(Chart chart);
  // Pans to them if none is in sight.
  void highlight(std::vector<std::size_t> boxes);
  // Lines across the chart, at a moment and at a height.
  void mark(std::optional<double> x, std::optional<double> y);
  void fit();
  void zoom_to_highlighted();

  [[nodiscard]] const Chart& chart() const { return chart_; }
  [[nodiscard]] const std::vector<std::size_t>& highlighted() const { return highlighted_; }
  // The part in sight, in the chart's units.
  [[nodiscard]] const QRectF& shown() const { return shown_; }
  [[nodiscard]] QRectF pixels_of(std::size_t box) const;

 Q_SIGNALS:
  // `box` is -1 between boxes.
  void clicked(QPointF place, int box);
  // The left and right keys.
  void stepped(int by);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  [[nodiscard]] bool has_lanes() const { return !chart_.lanes.empty(); }
  [[nodiscard]] QRectF frame() const { return QRectF(rect()).marginsRemoved(margins_); }
  [[nodiscard]] QTransform to_pixels() const;
  [[nodiscard]] int box_at(QPointF pixel) const;
  [[nodiscard]] QRectF bounds_of(const std::vector<std::size_t>& boxes) const;
  void show_part(QRectF part);
  void zoom(QPointF centre, double x_factor, double y_factor);
  void zoom_to(const QRectF& bounds);
  void paint_legend(QPainter& painter) const;
  void paint_axes(QPainter& painter) const;
  void paint_boxes(QPainter& painter) const;
  void paint_marks(QPainter& painter) const;

  Chart chart_;
  QMarginsF margins_;
  QRectF shown_{0, 0, 1, 1};
  std::vector<std::size_t> highlighted_;
  std::optional<double> marked_x_;
  std::optional<double> marked_y_;
  QPointF grabbed_;
  bool has_dragged_ = false;
};

}  // namespace npuscope::window
