#include "bands.h"

#include <algorithm>

#include "dot.h"

namespace npuscope::layout {
namespace {

constexpr std::size_t longest_routed_span = 16;
constexpr std::size_t smallest_band = 150;
constexpr std::size_t largest_band = 400;

// The longest path to each box, except that a box with no inputs sits just above its first reader.
std::vector<std::size_t> ranks_of(const Diagram& diagram) {
  std::vector<Arrow> arrows = diagram.arrows;
  std::ranges::sort(arrows, {}, &Arrow::to);
  std::vector<std::size_t> ranks(diagram.boxes.size());
  for (const Arrow& arrow : arrows) {
    ranks[arrow.to] = std::max(ranks[arrow.to], ranks[arrow.from] + 1);
  }
  std::vector<std::size_t> first_reader(ranks.size());
  for (const Arrow& arrow : arrows) {
    std::size_t& first = first_reader[arrow.from];
    first = first == 0 ? ranks[arrow.to] : std::min(first, ranks[arrow.to]);
  }
  for (std::size_t box = 0; box < ranks.size(); ++box) {
    if (ranks[box] == 0 && first_reader[box] > 0) {
      ranks[box] = first_reader[box] - 1;
    }
  }
  return ranks;
}

// Cuts where the fewest arrows cross, once a band is large enough.
std::vector<std::size_t> band_of_each_rank(const Diagram& diagram, const std::vector<std::size_t>& ranks) {
  std::vector<std::size_t> boxes(ranks.size());
  std::vector<std::size_t> crossing(ranks.size());
  for (const std::size_t rank : ranks) {
    ++boxes[rank];
  }
  for (const Arrow& arrow : diagram.arrows) {
    if (ranks[arrow.to] - ranks[arrow.from] <= longest_routed_span) {
      for (std::size_t rank = ranks[arrow.from]; rank < ranks[arrow.to]; ++rank) {
        ++crossing[rank];
      }
    }
  }
  std::vector<std::size_t> bands(ranks.size());
  std::size_t band = 0;
  std::size_t size = 0;
  for (std::size_t rank = 0; rank < bands.size() && boxes[rank] > 0; ++rank) {
    bands[rank] = band;
    size += boxes[rank];
    if (size >= (crossing[rank] <= 1 ? smallest_band : largest_band)) {
      ++band;
      size = 0;
    }
  }
  return bands;
}

struct Band {
  Diagram part;
  std::vector<Box*> boxes;
  std::vector<Arrow*> arrows;
};

}  // namespace

void arrange_in_bands(Diagram& diagram) {
  if (diagram.boxes.empty()) {
    return;
  }
  const std::vector<std::size_t> ranks = ranks_of(diagram);
  const std::vector<std::size_t> band_of = band_of_each_rank(diagram, ranks);
  std::vector<Band> bands(std::ranges::max(band_of) + 1);
  std::vector<std::size_t> place_in_band;
  for (std::size_t box = 0; box < ranks.size(); ++box) {
    Band& band = bands[band_of[ranks[box]]];
    place_in_band.push_back(band.boxes.size());
    band.boxes.push_back(&diagram.boxes[box]);
    band.part.boxes.push_back(diagram.boxes[box]);
  }
  for (Arrow& arrow : diagram.arrows) {
    const std::size_t from = ranks[arrow.from];
    const std::size_t to = ranks[arrow.to];
    if (band_of[from] == band_of[to] && to - from <= longest_routed_span) {
      bands[band_of[from]].arrows.push_back(&arrow);
      bands[band_of[from]].part.arrows.push_back({place_in_band[arrow.from], place_in_band[arrow.to]});
    }
  }

  Dot dot;
  double top = 0;
  for (Band& band : bands) {
    top = dot.arrange(band.part, top) + 2 * rank_gap;
    for (std::size_t i = 0; i < band.boxes.size(); ++i) {
      *band.boxes[i] = band.part.boxes[i];
    }
    for (std::size_t i = 0; i < band.arrows.size(); ++i) {
      band.arrows[i]->route = std::move(band.part.arrows[i].route);
    }
  }
}

}  // namespace npuscope::layout
