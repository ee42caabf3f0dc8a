#pragma once

#include <QWidget>

#include "analysis/constant_histogram.h"

namespace npuscope::window {

// The bars of one constant's histogram, with both axes and a line of figures.
class WeightHistogram : public QWidget {
  Q_OBJECT

 public:
  WeightHistogram();

  void show_histogram(ConstantHistogram histogram);
  [[nodiscard]] const ConstantHistogram& histogram() const { return histogram_; }

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  [[nodiscard]] std::int64_t tallest() const;
  [[nodiscard]] QRectF plot_area() const;
  [[nodiscard]] QString value_text(double value) const;

  ConstantHistogram histogram_;
};

}  // namespace npuscope::window
