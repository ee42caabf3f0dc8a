#pragma once

#include <optional>
#include <string>

#include "numerics/array.h"

namespace npuscope {

struct Difference {
  Shape element;  // the first that is too far off
  double expected = 0;
  double found = 0;
  std::int64_t count = 0;  // of such elements
  std::int64_t total = 0;
  double largest = 0;

  // "element [0,3] is 17, not 16 (2 of 12 differ, by up to 1)"
  [[nodiscard]] std::string text() const;
};

// Empty if no element is more than `tolerance` from the expected one. The arrays have one type and size.
std::optional<Difference> first_difference(const Array& expected, const Array& found, double tolerance = 0);

}  // namespace npuscope
