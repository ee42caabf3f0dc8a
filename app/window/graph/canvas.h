#pragma once

#include <QWidget>
#include <map>
#include <optional>

#include "window/graph/drawing.h"

namespace npuscope::window {

enum class Change : std::uint8_t { none, removed, added, changed };

QColor colour_of(Change change);

// Shows one drawing, with a strip at its side that shows all of it. Drag or turn the wheel to pan; hold Ctrl to zoom.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  explicit Canvas(const char* object_name);

  // `changes` is by operation id.
  void show_drawing(DrawingRef drawing, std::map<int, Change> changes);
  void set_selected(std::optional<std::size_t> node);
  // Puts a node a third of the way down. It stays there through resizing, until the user moves the view.
  void go_to(std::size_t node);
  void pan_by(const QPointF& distance);
  void set_zoom(double zoom);
  void fit();

  [[nodiscard]] const Drawing& drawing() const { return *drawing_; }
  [[nodiscard]] Change change_of(std::size_t node) const;
  [[nodiscard]] std::optional<std::size_t> selected() const { return selected_; }
  [[nodiscard]] double zoom() const { return zoom_; }
  [[nodiscard]] QRectF pixels_of(std::size_t node) const { return to_pixels().mapRect(drawing_->nodes[node].box); }
  [[nodiscard]] bool is_in_view(std::size_t node) const { return viewport().contains(pixels_of(node)); }

 Q_SIGNALS:
  // Only for what the user does.
  void node_chosen(std::size_t node);
  void panned(const QPointF& distance);
  void zoomed(double zoom);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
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
  void paint_graph(QPainter& painter) const;
  void paint_node(QPainter& painter, std::size_t index) const;
  void paint_overview(QPainter& painter) const;

  DrawingRef drawing_ = std::make_shared<const Drawing>();
  std::map<int, Change> changes_;
  std::optional<std::size_t> selected_;
  std::optional<std::size_t> anchor_;
  QPointF centre_;
  double zoom_ = 1;
  QPointF pressed_at_;
  QPointF dragged_to_;
};

}  // namespace npuscope::window
