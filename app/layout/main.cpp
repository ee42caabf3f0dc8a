// Lays out one graph for the window. Only numbers pass, so no name from a model ever reaches Graphviz.
//
// In:  the counts of boxes and arrows; each box's width and height; each arrow's first and second box.
// Out: each box's centre; each arrow's count of points, and those points.

#include <unistd.h>

#include <iomanip>
#include <iostream>
#include <stdexcept>

#include "bands.h"

namespace npuscope::layout {
namespace {

// The window stops waiting sooner. This ends a process whose window has died.
constexpr unsigned longest_life_seconds = 60;

void require_input(bool is_sound) {
  if (!is_sound) {
    throw std::runtime_error("the input is not a graph; this program is started by npuscope");
  }
}

Diagram read_diagram(std::istream& in) {
  std::size_t boxes = 0;
  std::size_t arrows = 0;
  require_input(!(in >> boxes >> arrows).fail());
  Diagram diagram;
  while (diagram.boxes.size() < boxes) {
    Box& box = diagram.boxes.emplace_back();
    require_input(!(in >> box.width >> box.height).fail() && box.width > 0 && box.height > 0);
  }
  while (diagram.arrows.size() < arrows) {
    Arrow& arrow = diagram.arrows.emplace_back();
    require_input(!(in >> arrow.from >> arrow.to).fail() && arrow.from < arrow.to && arrow.to < boxes);
  }
  return diagram;
}

void write_diagram(std::ostream& out, const Diagram& diagram) {
  out << std::fixed << std::setprecision(1);
  for (const Box& box : diagram.boxes) {
    out << box.centre.x << ' ' << box.centre.y << '\n';
  }
  for (const Arrow& arrow : diagram.arrows) {
    out << arrow.route.size();
    for (const Point& point : arrow.route) {
      out << ' ' << point.x << ' ' << point.y;
    }
    out << '\n';
  }
}

}  // namespace
}  // namespace npuscope::layout

int main() {
  using namespace npuscope::layout;
  alarm(longest_life_seconds);
  try {
    Diagram diagram = read_diagram(std::cin);
    arrange_in_bands(diagram);
    write_diagram(std::cout, diagram);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "npuscope-layout: " << error.what() << '\n';
    return 2;
  }
}
