#pragma once

#include <QWidget>
#include <vector>

namespace npuscope::window {

// One line of colours and their meanings.
class Legend : public QWidget {
 public:
  struct Entry {
    QColor colour;
    QString meaning;
  };

  void set_entries(std::vector<Entry> entries);
  [[nodiscard]] QSize sizeHint() const override;
  void draw(QPainter& painter, const QRect& area) const;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  [[nodiscard]] int width_of(const Entry& entry) const;

  std::vector<Entry> entries_;
};

}  // namespace npuscope::window
