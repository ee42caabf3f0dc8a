#pragma once

#include <QWidget>
#include <functional>
#include <optional>
#include <vector>

class QCustomPlot;

namespace npuscope::window {

class Legend;

// Curves or boxes on labelled axes. Drag to pan, turn the wheel to zoom, double-click to see everything.
// It keeps QCustomPlot, whose header is slow to compile, to one file.
class Plot : public QWidget {
  Q_OBJECT

 public:
  // A line is wide enough to show from under another curve, and is for smooth data only.
  enum class Style : std::uint8_t { line, steps, stems, rings, dots, area };

  struct Curve {
    QString name;
    QColor colour;
    Style style = Style::line;
    std::vector<double> x;  // rising; empty for 0, 1, 2 and so on
    std::vector<double> y;
  };

  struct Box {
    QRectF area;  // in the axes' units
    QColor colour;
    QString label;
  };

  explicit Plot(const char* object_name);

  void set_labels(const QString& x, const QString& y);
  void set_curves(std::vector<Curve> curves);
  void set_boxes(std::vector<Box> boxes);
  // Names the bands of y from 0 to 1, from 1 to 2 and so on, from the top down.
  void set_lanes(const QStringList& names);
  void use_whole_x_ticks();
  // Both then pan and zoom along x together, with their axes in line.
  void share_x_with(Plot& other);
  // Outlines these boxes, and brings the first into view.
  void highlight(std::vector<std::size_t> boxes);
  void zoom_to_highlighted();
  void fit();
  // Draws the plots as they are shown, one above the other, as a PDF or else as a PNG. The result encodes the file, and
  // may be called on any thread.
  static std::function<QByteArray()> picture_of(const std::vector<const Plot*>& plots, const QString& caption,
                                                bool as_pdf);

  [[nodiscard]] const std::vector<Curve>& curves() const { return curves_; }
  [[nodiscard]] const std::vector<Box>& boxes() const { return boxes_; }
  [[nodiscard]] const std::vector<std::size_t>& highlighted() const { return highlighted_; }
  [[nodiscard]] QStringList labels() const;
  // Where a box is drawn now.
  [[nodiscard]] QRectF pixels_of(std::size_t box) const;

 Q_SIGNALS:
  void box_clicked(std::size_t box);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  class BoxPainter;

  [[nodiscard]] std::optional<std::size_t> box_at(const QPointF& pixel) const;
  void follow_mouse();

  QCustomPlot* plot_;
  Legend* legend_;
  std::vector<Curve> curves_;
  std::vector<Box> boxes_;
  std::vector<std::size_t> highlighted_;
  qsizetype lanes_ = 0;
  QPointF pressed_at_;
};

}  // namespace npuscope::window
