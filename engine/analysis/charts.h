#pragma once

#include <string>
#include <vector>

#include "analysis/program_map.h"

// Charts of boxes, which the window paints and the report writes as SVG.
namespace npuscope {

enum class Hue : std::uint8_t { blue, sky, green, yellow, orange, vermilion, purple, grey };

struct ChartBox {
  double left = 0;
  double right = 0;
  double low = 0;  // lanes count from the top, and addresses from the bottom
  double high = 0;
  Hue hue = Hue::grey;
  std::string label;
  std::string details;
  std::optional<std::size_t> item;  // the entry or block that it stands for
  double hatched = 0;               // the share of its height that is padding
};

struct Chart {
  std::string x_title;
  std::string y_title;
  std::vector<std::string> lanes;  // each is 1 high; without lanes, y is in KiB
  double width = 1;
  double height = 1;
  std::vector<ChartBox> boxes;
  std::vector<std::pair<Hue, std::string>> legend;
  std::optional<double> peak;  // a place on the x axis
};

// The first boxes are those of the entries, in their order. A baseline has lanes of its own, at the top.
Chart timeline_chart(const ProgramMap& map, const ProgramMap* baseline = nullptr);

// One box for each block, in their order.
Chart memory_chart(const MemoryRegion& region);

// Round values from `low` to `high`, at most about `count` of them, and no closer than `least_step`.
std::vector<double> axis_ticks(double low, double high, double count, double least_step);

// "12,500", "0.25"
std::string tick_text(double value);

}  // namespace npuscope
