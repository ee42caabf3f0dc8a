#pragma once

#include <QImage>
#include <QWidget>
#include <functional>

#include "analysis/tensor_values.h"

namespace npuscope::window::values {

// One plane of a tensor, with a colour for each value. Where elements share a pixel, the most extreme shows.
class HeatMap : public QWidget {
 public:
  HeatMap();

  // `series` may be null. Differences get colours that part at 0.
  void show_plane(std::shared_ptr<const Series> series, const Planes& planes, std::int64_t plane, bool is_difference);
  // -1 for none.
  void mark(std::int64_t index);
  [[nodiscard]] QRectF cell(std::int64_t row, std::int64_t column) const;

  std::function<void(std::int64_t index)> on_click;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  [[nodiscard]] QRectF area() const;
  [[nodiscard]] std::pair<double, double> range_of_plane() const;
  [[nodiscard]] QColor colour_of(double share) const;
  [[nodiscard]] QImage image_of(QSize size) const;
  void paint_key(QPainter& painter) const;

  std::shared_ptr<const Series> series_;
  Planes planes_;
  std::int64_t plane_ = 0;
  bool is_difference_ = false;
  std::pair<double, double> range_;  // that the colours cover
  std::int64_t marked_ = -1;
  QImage image_;
};

// Counts are on a logarithmic axis, since one value often takes most of a tensor.
class HistogramChart : public QWidget {
 public:
  HistogramChart();

  void show_histogram(Histogram histogram, QString axis_title);
  [[nodiscard]] const Histogram& histogram() const { return histogram_; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Histogram histogram_;
  QString axis_title_;
};

}  // namespace npuscope::window::values
