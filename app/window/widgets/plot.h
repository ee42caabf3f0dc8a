#pragma once

#include <QWidget>
#include <functional>
#include <vector>

class QCustomPlot;

namespace npuscope::window {

class Legend;

// Curves on labelled axes. Drag to pan, turn the wheel to zoom, double-click to see everything.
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

  explicit Plot(const char* object_name);

  void set_labels(const QString& x, const QString& y);
  void set_curves(std::vector<Curve> curves);
  void use_whole_x_ticks();
  // Both then pan and zoom along x together, with their axes in line.
  void share_x_with(Plot& other);
  void fit();
  // Draws the plots as they are shown, one above the other, as a PDF or else as a PNG. The result encodes the file, and
  // may be called on any thread.
  static std::function<QByteArray()> picture_of(const std::vector<const Plot*>& plots, const QString& caption,
                                                bool as_pdf);

  [[nodiscard]] const std::vector<Curve>& curves() const { return curves_; }
  [[nodiscard]] QStringList labels() const;

 protected:
  void changeEvent(QEvent* event) override;

 private:
  QCustomPlot* plot_;
  Legend* legend_;
  std::vector<Curve> curves_;
};

}  // namespace npuscope::window
