#pragma once

#include <cstddef>
#include <vector>

namespace npuscope::layout {

// In pixels, with y growing downwards.
struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double width = 0;
  double height = 0;
  Point centre;
};

struct Arrow {
  std::size_t from = 0;
  std::size_t to = 0;        // always a later box
  std::vector<Point> route;  // a start, then three points for each cubic curve; empty if the caller is to draw it
};

struct Diagram {
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
};

inline constexpr double rank_gap = 22;

}  // namespace npuscope::layout
