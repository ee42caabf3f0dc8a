#pragma once

#include <QPixmap>
#include <QWidget>
#include <optional>

#include "window/graph/marks.h"

namespace npuscope::window {

inline constexpr double zoom_step = 1.3;

// Shows one drawing, with a strip at its side that shows all of it. Drag or turn the wheel to pan; hold Ctrl to zoom.
// Up and Down follow edges, Left and Right choose among branches, and Enter opens or closes a fold.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  explicit Canvas(const char* object_name);

  void show_drawing(DrawingRef drawing, Marks marks);
  void set_selected(std::optional<std::size_t> node);
  // Puts a node a third of the way down. It stays there through resizing, until the user moves the view.
  void go_to(std::size_t node);
  void pan_by(const QPointF& distance);
  void set_zoom(double zoom);
  void fit();

  [[nodiscard]] const Drawing& drawing() const { return *drawing_; }
  [[nodiscard]] const DrawingRef& shared_drawing() const { return drawing_; }
  [[nodiscard]] const Marks& marks() const { return marks_; }
  [[nodiscard]] Change change_of(std::size_t node) const { return marks_.nodes[node].change; }
  [[nodiscard]] std::optional<std::size_t> selected() const { return selected_; }
  [[nodiscard]] double zoom() const { return zoom_; }
  [[nodiscard]] QRectF pixels_of(std::size_t node) const { return to_pixels().mapRect(drawing_->nodes[node].box); }
  [[nodiscard]] bool is_in_view(std::size_t node) const { return viewport().contains(pixels_of(node)); }

 Q_SIGNALS:
  // Only for what the user does.
  void node_chosen(std::size_t node);
  void fold_toggled(std::size_t node);
  void panned(const QPointF& distance);
  void zoomed(double zoom);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  [[nodiscard]] QRectF viewport() const;
  [[nodiscard]] QRectF overview() const;
  [[nodiscard]] QTransform to_pixels() const;
  [[nodiscard]] QTransform to_overview() const;
  [[nodiscard]] std::optional<std::size_t> node_at(const QPointF& pixel) const;
  void move_to(QPointF centre);
  void user_pans_by(const QPointF& distance);
  void user_zooms(double zoom);
  // The nodes that it feeds, or that feed it, from left to right.
  [[nodiscard]] std::vector<std::size_t> neighbours(std::size_t node, bool below) const;
  void follow_edge(std::size_t from, bool downwards);
  void change_branch(std::size_t from, bool rightwards);
  void paint_overview(QPainter& painter);

  DrawingRef drawing_ = std::make_shared<const Drawing>();
  Marks marks_;
  QPixmap overview_;                   // null once it is out of date
  std::vector<std::size_t> branches_;  // where the last step along an edge could have led
  std::optional<std::size_t> selected_;
  std::optional<std::size_t> anchor_;
  QPointF centre_;
  double zoom_ = 1;
  QPointF pressed_at_;
  QPointF dragged_to_;
  bool is_second_click_ = false;
};

}  // namespace npuscope::window
