#include "window/views/values/figure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/real_values.h"
#include "base/bytes.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window::values {
namespace {

// A long vector is folded into rows of this many.
constexpr std::int64_t folded_columns = 10;

bool is_folded(const Shape& shape) {
  return !shape.empty() && shape.back() > folded_columns && shape.back() == element_count(shape);
}

}  // namespace

std::int64_t columns_of(const Shape& shape) {
  return is_folded(shape) ? folded_columns : std::max<std::int64_t>(shape.empty() ? 1 : shape.back(), 1);
}

Grid::Content grid_of(const std::shared_ptr<const Series>& series, const Shape& shape, int digits, bool is_difference,
                      const QColor& paper) {
  const std::int64_t columns = columns_of(shape);
  const std::int64_t size = std::ssize(series->values);
  const bool folded = is_folded(shape);
  const auto cell = [=](int row, int column) {
    const std::int64_t index = row * columns + column;
    return index < size ? QString::number(series->values[index], 'g', digits) : QString();
  };
  const auto row_title = [=](int row) {
    const QString first = to_qt(shape_text(coordinates_of(row * columns, shape)));
    return folded || shape.empty() ? first : first.chopped(2) + "·]";
  };
  const auto fill = [=](int row, int column) {
    const std::int64_t index = row * columns + column;
    const double value = index < size ? series->values[index] : NAN;
    const double share = is_difference ? std::abs(value) / std::max(-series->lowest, series->highest)
                                       : (value - series->lowest) / (series->highest - series->lowest);
    return colours::tinted(paper, is_difference && value > 0 ? colours::orange : colours::sky,
                           std::isfinite(share) ? 0.6F * static_cast<float>(share) : 0);
  };
  return {.rows = static_cast<int>(divide_up(size, columns)),
          .columns = static_cast<int>(columns),
          .cell = cell,
          .column_title = [folded](int column) { return (folded ? "+" : "") + QString::number(column); },
          .row_title = row_title,
          .fill = fill};
}

std::string range_text(const Sheet& sheet) {
  const TensorValues& values = sheet.values;
  std::string text =
      fmt::format("Stored values run from {:.7g} to {:.7g}", values.stored.lowest, values.stored.highest);
  if (is_quantized(sheet.type.element) && !values.stored.values.empty()) {
    const auto size = std::ssize(values.stored.values);
    text += fmt::format("; {} of {} are saturated ({} low, {} high)", values.at_lowest + values.at_highest, size,
                        values.at_lowest, values.at_highest);
    if (values.at_lowest > 0 && has_scale(sheet.type) && values.real.lowest == 0) {
      text += ", but the low end is a real 0, as after a ReLU";
    }
  }
  return text + ".";
}

std::string differences_text(const Sheet& sheet) {
  std::string text;
  if (const Series* changes = sheet.series(Quantity::from_previous)) {
    text += changes->non_zero == 0 ? " Equal to the previous step."
                                   : fmt::format(" {} differ from the previous step, by up to {:.7g}.",
                                                 changes->non_zero, std::max(-changes->lowest, changes->highest));
  }
  if (const FloatError& error = sheet.values.float_error; sheet.values.from_float) {
    text += has_scale(sheet.type)
                ? fmt::format(" Off float by up to {:.2f} steps (RMS {:.2f}).", error.steps.largest, error.steps.rms())
                : fmt::format(" Off float by up to {:.3g} (RMS {:.3g}).", error.real.largest, error.real.rms());
  }
  return text;
}

}  // namespace npuscope::window::values
