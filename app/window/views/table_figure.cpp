#include "window/views/table_figure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/text.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr std::size_t bins = 256;
// With more, their dots would hide the float curve.
constexpr std::int64_t few_levels = 64;

// Into how many parts the interval of real inputs that round to one stored input is cut.
int parts_for(const TableCurve& curve) { return curve.outputs.size() > bins ? 1 : 8; }

double stored_at(const TableCurve& curve, std::size_t index) {
  return static_cast<double>(curve.first_input()) + static_cast<double>(index);
}

Plot::Curve float_curve(const TableCurve& curve) {
  Plot::Curve line{QObject::tr("%1 in float").arg(to_qt(printable(curve.meaning.function))), colours::orange};
  // A 16-bit table is smooth at this spacing, and a wide pen is slow.
  const double spacing = curve.outputs.size() > bins ? 15 : 0.125;
  const auto samples = static_cast<int>(static_cast<double>(curve.outputs.size() - 1) / spacing);
  for (int i = 0; i <= samples; ++i) {
    const double stored = stored_at(curve, 0) + i * spacing;
    if (const double y = curve.ideal(stored); !std::isnan(y)) {
      line.x.push_back(curve.real_input(stored));
      line.y.push_back(y);
    }
  }
  return line;
}

// The tallest bar reaches `height`.
Plot::Curve histogram(const TableCurve& curve, const TableUse& use, double height) {
  Plot::Curve bars{
      QObject::tr("the data's inputs (histogram)"), colours::green, Plot::Style::area, {}, std::vector<double>(bins)};
  const std::size_t width = use.counts.size() / bins;
  for (std::size_t i = 0; i < use.counts.size(); ++i) {
    bars.y[i / width] += static_cast<double>(use.counts[i]);
  }
  const double tallest = std::max(std::ranges::max(bars.y), 1.0);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    bars.x.push_back(curve.real_input(stored_at(curve, bin * width) + static_cast<double>(width - 1) / 2));
    bars.y[bin] *= height / tallest;
  }
  return bars;
}

}  // namespace

QString table_summary(const ModelTable& table) {
  const std::string levels = fmt::format("The plotted table's {} inputs reach {}, at most {:.4g} steps apart{}.",
                                         table.curve.outputs.size(), count_of(table.levels, "distinct output"),
                                         table.widest_gap, table.inner ? "; " + table.inner->text() : "");
  if (!table.error) {
    return to_qt(table.step == 1 ? levels
                                 : fmt::format("{} One step is {:.0f}, as if it had 8 bits.", levels, table.step));
  }
  return to_qt(fmt::format(
      "{} It is within {:.3g} steps of float ({:.3g}), and {:.2g} on average. With the input's rounding to steps of "
      "{:.3g}, it is within {:.3g} steps ({:.3g}). One step{} is {:.4g}.",
      levels, table.table_error / table.step, table.table_error,
      table.error->mean * table.error->output_step / table.step, table.curve.meaning.input_scale,
      table.error_with_rounding / table.step, table.error_with_rounding,
      table.step == table.error->output_step ? "" : " of the softmax's output", table.step));
}

QString use_summary(const ModelTable& table, const TableUse& use, const QString& data) {
  return QObject::tr("On %1: %2")
      .arg(data, to_qt(fmt::format("{}, {}, within {:.3g} steps ({:.3g}), and {:.2g} on average.",
                                   count_of(use.lookups, "lookup"), count_of(use.levels, "distinct output"),
                                   use.largest / table.step, use.largest, use.mean / table.step)));
}

std::vector<Plot::Curve> output_curves(const ModelTable& table, const TableUse& use) {
  const TableCurve& curve = table.curve;
  Plot::Curve actual{
      QObject::tr("on the NPU"), colours::blue,
      table.levels <= few_levels && curve.outputs.size() == bins ? Plot::Style::dots : Plot::Style::steps};
  for (std::size_t i = 0; i < curve.outputs.size(); ++i) {
    actual.x.push_back(curve.real_input(stored_at(curve, i)));
    actual.y.push_back(curve.real_output(curve.outputs[i]));
  }
  std::vector<Plot::Curve> curves;
  if (!use.counts.empty()) {
    const auto [lowest, highest] = std::ranges::minmax(actual.y);
    curves.push_back(histogram(curve, use, 0.7 * (highest > 0 ? highest : lowest)));
  }
  if (table.error) {
    curves.push_back(float_curve(curve));
  }
  curves.push_back(std::move(actual));
  return curves;
}

std::vector<Plot::Curve> error_curves(const ModelTable& table, double unit, bool with_rounding) {
  const TableCurve& curve = table.curve;
  const TableError& error = table.error.value();
  Plot::Curve own{QObject::tr("NPU less float"), colours::vermilion, Plot::Style::steps, error.input, error.error};
  for (double& value : own.y) {
    value *= error.output_step / unit;
  }
  if (!with_rounding) {
    return {std::move(own)};
  }
  Plot::Curve rounded{QObject::tr("with the input's rounding"), colours::sky, Plot::Style::steps};
  const int parts = parts_for(curve);
  for (std::size_t i = 0; i < curve.outputs.size(); ++i) {
    for (int part = 0; part <= parts; ++part) {
      const double stored = std::clamp(stored_at(curve, i) - 0.5 + static_cast<double>(part) / parts,
                                       stored_at(curve, 0), stored_at(curve, curve.outputs.size() - 1));
      if (const double ideal = curve.ideal(stored); !std::isnan(ideal)) {
        rounded.x.push_back(curve.real_input(stored));
        rounded.y.push_back((error.actual[i] - ideal) / unit);
      }
    }
  }
  return {std::move(rounded), std::move(own)};
}

std::vector<Plot::Curve> steep_part(const ModelTable& table, std::vector<Plot::Curve> curves) {
  const TableCurve& curve = table.curve;
  const auto [lowest, highest] = std::ranges::minmax(curve.outputs);
  const auto differs_from = [slack = (highest - lowest) / 512](std::int64_t end) {
    return [slack, end](std::int64_t output) { return std::abs(output - end) > slack; };
  };
  const std::vector<std::int64_t>& outputs = curve.outputs;
  const auto first = std::ranges::find_if(outputs, differs_from(outputs.front())) - outputs.begin();
  const auto last = outputs.rend() - std::ranges::find_if(std::views::reverse(outputs), differs_from(outputs.back()));
  if (lowest == highest) {
    return curves;
  }
  const double margin = 2 + static_cast<double>(std::abs(last - first)) / 8;
  const double from = curve.real_input(stored_at(curve, first) - margin);
  const double to = curve.real_input(stored_at(curve, last) + margin);
  for (Plot::Curve& shown : curves) {
    const auto begin = std::ranges::lower_bound(shown.x, from) - shown.x.begin();
    const auto end = std::max(begin, std::ranges::upper_bound(shown.x, to) - shown.x.begin());
    shown.x = std::vector(shown.x.begin() + begin, shown.x.begin() + end);
    shown.y = std::vector(shown.y.begin() + begin, shown.y.begin() + end);
  }
  return curves;
}

}  // namespace npuscope::window
