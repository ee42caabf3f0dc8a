#pragma once

#include <QColor>

// Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
namespace npuscope::window::colours {

inline constexpr QColor blue(0x00, 0x72, 0xb2);
inline constexpr QColor sky(0x56, 0xb4, 0xe9);
inline constexpr QColor green(0x00, 0x9e, 0x73);
inline constexpr QColor yellow(0xf0, 0xe4, 0x42);
inline constexpr QColor orange(0xe6, 0x9f, 0x00);
inline constexpr QColor vermilion(0xd5, 0x5e, 0x00);
inline constexpr QColor purple(0xcc, 0x79, 0xa7);
inline constexpr QColor grey(0x8c, 0x8c, 0x8c);

// `base` with a share of `colour`, so that the theme's text stays readable on it.
inline QColor tinted(const QColor& base, const QColor& colour, float share) {
  const auto mix = [&](float from, float to) { return from + share * (to - from); };
  return QColor::fromRgbF(mix(base.redF(), colour.redF()), mix(base.greenF(), colour.greenF()),
                          mix(base.blueF(), colour.blueF()));
}

}  // namespace npuscope::window::colours
