#include "analysis/tensor_values.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "analysis/real_values.h"
#include "base/error.h"

namespace npuscope {
namespace {

Series difference(const std::vector<double>& values, std::vector<double> less) {
  require(values.size() == less.size(), "{} values cannot be set against {}", values.size(), less.size());
  std::ranges::transform(values, less, less.begin(), std::minus());
  return Series::of(std::move(less));
}

}  // namespace

Series Series::of(std::vector<double> values) {
  Series series{std::move(values)};
  bool is_first = true;
  for (const double value : series.values) {
    if (std::isfinite(value)) {
      series.lowest = is_first ? value : std::min(series.lowest, value);
      series.highest = is_first ? value : std::max(series.highest, value);
      series.non_zero += value != 0 ? 1 : 0;
      is_first = false;
    }
  }
  return series;
}

Histogram histogram_of(const Series& series, int most_bins) {
  const double range = series.highest - series.lowest;
  const bool is_whole = std::ranges::all_of(
      series.values, [](double value) { return !std::isfinite(value) || value == std::floor(value); });
  Histogram histogram{series.lowest, range / most_bins, std::vector<std::int64_t>(most_bins)};
  if (is_whole || range == 0) {
    histogram.start = series.lowest - 0.5;
    histogram.width = std::ceil((range + 1) / most_bins);
    histogram.counts.resize(static_cast<std::size_t>(range / histogram.width) + 1);
  }
  const auto last = static_cast<double>(histogram.counts.size() - 1);
  for (const double value : series.values) {
    if (std::isfinite(value)) {
      ++histogram.counts[static_cast<std::size_t>(std::fmin((value - histogram.start) / histogram.width, last))];
    }
  }
  return histogram;
}

TensorValues tensor_values(const Array& stored, const TensorType& type, const Array* previous, const Array* in_float) {
  require<Unsupported>(is_numeric(stored.type), "it holds {}, which cannot be shown as numbers", name_of(stored.type));
  require<Unsupported>(std::ssize(stored.bytes) >= stored.size() * size_of(stored.type), "its values are compressed");
  TensorValues values{Series::of(stored.as<double>()), Series::of(real_values(stored, type))};
  if (is_quantized(stored.type)) {
    values.at_lowest = std::ranges::count(values.stored.values, static_cast<double>(lowest_of(stored.type)));
    values.at_highest = std::ranges::count(values.stored.values, static_cast<double>(highest_of(stored.type)));
  }
  if (previous != nullptr) {
    values.from_previous = difference(values.stored.values, previous->as<double>());
  }
  if (in_float != nullptr) {
    values.in_float = Series::of(in_float->as<double>());
    values.from_float = difference(values.stored.values, in_stored_units(values.in_float->values, type));
    values.float_error.add(stored, type, *in_float);
  }
  return values;
}

Planes Planes::of(const Shape& shape) {
  if (shape.size() == 4 && shape[1] > 1 && shape[2] > 1) {
    return {shape[0] * shape[3], shape[1], shape[2], shape[3]};
  }
  const std::int64_t columns = shape.empty() ? 1 : std::max<std::int64_t>(shape.back(), 1);
  return {.rows = element_count(shape) / columns, .columns = columns};
}

}  // namespace npuscope
