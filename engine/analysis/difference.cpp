#include "analysis/difference.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace npuscope {

std::string Difference::text() const {
  return fmt::format("element {} is {}, not {} ({} of {} differ, by up to {})", shape_text(element), found, expected,
                     count, total, largest);
}

std::optional<Difference> first_difference(const Array& expected, const Array& found, double tolerance) {
  require(expected.type == found.type && expected.size() == found.size(), "{}{} cannot be compared with {}{}",
          name_of(found.type), shape_text(found.shape), name_of(expected.type), shape_text(expected.shape));
  if (expected.bytes == found.bytes) {
    return std::nullopt;
  }
  const std::vector<double> wanted = expected.as<double>();
  const std::vector<double> got = found.as<double>();
  Difference difference{.total = std::ssize(wanted)};
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const double gap = std::abs(wanted[i] - got[i]);
    if (wanted[i] == got[i] || gap <= tolerance || (std::isnan(wanted[i]) && std::isnan(got[i]))) {
      continue;
    }
    if (difference.count++ == 0) {
      difference.element = coordinates_of(static_cast<std::int64_t>(i), expected.shape);
      difference.expected = wanted[i];
      difference.found = got[i];
    }
    difference.largest = std::max(difference.largest, gap);
  }
  return difference.count > 0 ? std::optional(difference) : std::nullopt;
}

}  // namespace npuscope
