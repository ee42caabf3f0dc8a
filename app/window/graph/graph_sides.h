#pragma once

#include <QLabel>
#include <QSplitter>

#include "window/graph/canvas.h"
#include "window/graph/picture.h"
#include "window/state/workspace.h"

namespace npuscope::window {

// The graph after a step, and the one before it if that differs. They pan and zoom together.
class GraphSides : public QSplitter {
  Q_OBJECT

 public:
  GraphSides();

  // The one after comes first.
  void show_sides(const std::vector<Picture::Side>& sides, std::vector<std::shared_ptr<const Graph>> graphs);
  void show_selection(const Selection& selection, bool bring_into_view);
  // On the selection if the step touched it or touched nothing; otherwise on the first change.
  void open_on_change();
  void go_to_selection();
  void set_zoom(double zoom);
  void fit();

  [[nodiscard]] double zoom() const { return sides_.front().canvas->zoom(); }
  // The one before comes first.
  [[nodiscard]] std::vector<Picture::Side> pictured() const;

 Q_SIGNALS:
  void node_chosen(const Drawing::Node& node);
  void fold_toggled(const Drawing::Node& node);

 private:
  struct Side {
    QWidget* frame = nullptr;
    QLabel* caption = nullptr;
    Canvas* canvas = nullptr;
  };

  Side add_side(const char* name);
  [[nodiscard]] std::span<const Side> shown() const { return std::span(sides_).first(graphs_.size()); }

  std::array<Side, 2> sides_;
  std::vector<std::shared_ptr<const Graph>> graphs_;
};

}  // namespace npuscope::window
