#include "analysis/table_error.h"

#include <algorithm>
#include <cmath>

namespace npuscope {

std::optional<TableError> table_error(const TableCurve& curve) {
  if (!curve.is_known()) {
    return std::nullopt;
  }
  TableError result{curve.meaning.function, curve.meaning.output_scale};
  for (std::int64_t i = 0; i < std::ssize(curve.outputs); ++i) {
    const auto stored = static_cast<double>(curve.first_input() + i);
    result.input.push_back(curve.real_input(stored));
    result.actual.push_back(curve.real_output(curve.outputs[i]));
    // Outside the function's domain there is nothing to be wrong about.
    const double ideal = curve.ideal(stored);
    result.ideal.push_back(std::isnan(ideal) ? result.actual.back() : ideal);
    result.error.push_back((result.actual.back() - result.ideal.back()) / result.output_step);
    result.largest = std::max(result.largest, std::abs(result.error.back()));
    result.mean += std::abs(result.error.back());
  }
  result.mean /= static_cast<double>(result.error.size());
  return result;
}

}  // namespace npuscope
