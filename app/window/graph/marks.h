#pragma once

#include <QColor>
#include <QPalette>
#include <functional>

#include "window/graph/drawing.h"

namespace npuscope::window {

enum class Change : std::uint8_t { none, removed, added, changed };

// What is laid over a drawing without moving anything in it.
struct Marks {
  struct Node {
    Change change = Change::none;
    const Refusal* on_cpu = nullptr;
    std::optional<double> figure;
  };

  std::vector<Node> nodes;
  bool is_compared = false;
  // With an overlay:
  std::function<QString(double)> figure_text;
  double largest_figure = 0;
  std::shared_ptr<const void> owner;  // of the refusals
};

QColor colour_of(Change change);
QColor colour_of(Family family);
// `share` is from 0 to 1.
QColor heat_colour(const QPalette& palette, double share);

}  // namespace npuscope::window
