#include "window/graph/marks.h"

#include "window/widgets/colours.h"

namespace npuscope::window {

QColor colour_of(Change change) {
  switch (change) {
    case Change::removed: return colours::vermilion;
    case Change::added: return colours::blue;
    case Change::changed: return colours::yellow;
    default: return colours::grey;
  }
}

QColor colour_of(Family family) {
  switch (family) {
    case Family::convolution: return colours::sky;
    case Family::pooling: return colours::green;
    case Family::arithmetic: return colours::orange;
    // The changes and the CPU have taken the rest of the palette.
    case Family::activation: return colours::tinted(colours::blue, colours::purple, 0.55F);
    default: return colours::grey;
  }
}

QColor heat_colour(const QPalette& palette, double share) {
  const QColor paper = palette.base().color();
  // Light text needs a darker fill.
  const double strongest = paper.lightnessF() < 0.5F ? 0.55 : 0.9;
  return colours::tinted(paper, colours::orange, static_cast<float>(0.06 + (strongest - 0.06) * share));
}

}  // namespace npuscope::window
