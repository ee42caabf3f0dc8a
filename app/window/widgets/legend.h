#pragma once

#include <QWidget>
#include <vector>

namespace npuscope::window {

// One line of colours and their meanings.
class Legend : public QWidget {
 public:
  struct Entry {
    QBrush fill;
    QString meaning;
  };

  void set_entries(std::vector<Entry> entries);
  [[nodiscard]] QSize sizeHint() const override;
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  // For a legend that is part of another picture. The pen and the font are the painter's.
  static int width_of(const std::vector<Entry>& entries, const QFontMetrics& metrics);
  static void draw(const std::vector<Entry>& entries, QPainter& painter, const QRect& area);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::vector<Entry> entries_;
};

}  // namespace npuscope::window
