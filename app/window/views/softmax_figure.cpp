#include "window/views/softmax_figure.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

struct Line {
  QString title;
  QStringList cells;
  bool is_result = false;
};

Line real_line(const QString& title, const std::vector<double>& values, bool is_result) {
  // The single values of the reciprocal converge in their last digits.
  Line line{title, {}, is_result};
  for (const double value : values) {
    line.cells << QString::number(value, 'g', values.size() == 1 ? 10 : 5);
  }
  return line;
}

void add_lines(std::vector<Line>& lines, const RowValues& values, bool is_result) {
  const QString name = to_qt(values.name);
  Line& stored = lines.emplace_back(name + ": " + to_qt(values.format).section(',', 0, 0), QStringList(), is_result);
  for (const std::int64_t value : values.stored) {
    stored.cells << QString::number(value);
  }
  lines.push_back(real_line(QObject::tr("%1: real").arg(name), values.real, is_result));
}

int longest_cell(const std::vector<Line>& lines) {
  qsizetype characters = lines.front().cells.size() == 1 ? 12 : 5;
  for (const Line& line : lines) {
    for (const QString& cell : line.cells) {
      characters = std::max(characters, cell.size());
    }
  }
  return static_cast<int>(characters);
}

Grid::Content content_of(std::vector<Line> all, const QPalette& palette) {
  const auto lines = std::make_shared<const std::vector<Line>>(std::move(all));
  const qsizetype columns =
      std::ranges::max(*lines, {}, [](const Line& line) { return line.cells.size(); }).cells.size();
  const QColor paper = palette.base().color();
  return {
      .rows = static_cast<int>(lines->size()),
      .columns = static_cast<int>(columns),
      .cell = [lines](int row, int column) { return (*lines)[row].cells.value(column); },
      .column_title =
          [columns](int column) { return columns == 1 ? QObject::tr("For the row") : QString("[%1]").arg(column); },
      .row_title = [lines](int row) { return (*lines)[row].title; },
      .fill = [lines, paper](
                  int row, int) { return colours::tinted(paper, colours::sky, (*lines)[row].is_result ? 0.25F : 0); }};
}

void plot_estimates(const std::vector<NewtonStep>& newton, std::size_t stage, StageFigure& figure) {
  Plot::Curve all{QObject::tr("all estimates"), colours::orange, Plot::Style::rings};
  Plot::Curve reached{QObject::tr("reached so far"), colours::blue, Plot::Style::stems};
  for (const NewtonStep& step : newton) {
    all.y.push_back(step.correct_bits);
    if (step.stage <= stage) {
      reached.y.push_back(step.correct_bits);
    }
  }
  figure.x_title = QObject::tr("Newton-Raphson step, r0 to r%1").arg(newton.size() - 1);
  figure.y_title = QObject::tr("Right bits");
  figure.curves = {std::move(reached), std::move(all)};
}

void plot_row(const SoftmaxTrace& trace, const SoftmaxErrors& errors, std::size_t stage, StageFigure& figure) {
  // One number makes no plot, so such a stage shows the last whole row before it.
  const RowValues* plotted = &trace.input;
  const std::vector<double>* ideal = nullptr;
  for (std::size_t i = 0; i <= stage; ++i) {
    if (trace.stages[i].output.real.size() == trace.input.real.size()) {
      plotted = &trace.stages[i].output;
      ideal = &errors.stages[i].ideal;
    }
  }
  const bool is_tosa = trace.stages[stage].operation->op.family() == "tosa";
  figure.curves = {{is_tosa ? QObject::tr("in TOSA") : QObject::tr("on the NPU"),
                    colours::blue,
                    Plot::Style::stems,
                    {},
                    plotted->real}};
  if (ideal != nullptr) {
    figure.curves.push_back({QObject::tr("in float"), colours::orange, Plot::Style::rings, {}, *ideal});
  }
  figure.x_title = QObject::tr("Element of the row");
  figure.y_title = QObject::tr("%1 (real)").arg(to_qt(plotted->name));
}

}  // namespace

QString softmax_summary(const SoftmaxSite& site, const SoftmaxTrace& trace, const QString& source) {
  return (trace.has_input_scale
              ? QObject::tr("%1 of %2 (%3), from %4. This row ends within %5 output steps of float.")
              : QObject::tr("%1 of %2 (%3), from %4. TOSA states no scale, so the exponentials are taken as given. "
                            "From them on, this row ends within %5 output steps of float."))
      .arg(to_qt(count_of(site.rows(), "row")), QString::number(site.row_length()), to_qt(trace.input.format), source,
           QString::number(trace.largest_error, 'f', 2));
}

StageFigure stage_figure(const SoftmaxTrace& trace, const SoftmaxErrors& errors, std::size_t stage,
                         const QPalette& palette) {
  const SoftmaxStage& shown = trace.stages[stage];
  const StageError& error = errors.stages[stage];
  const std::vector<NewtonStep>& newton = errors.newton;
  const bool is_estimate = std::ranges::count(newton, stage, &NewtonStep::stage) > 0;
  const std::string distance = fmt::format("within {:.3g} of {}", error.largest, is_estimate ? "1 / d" : "float");
  StageFigure figure{
      to_qt(fmt::format("{}. So far it is {}.", shown.output.format, error.largest == 0 ? "exact" : distance))};

  std::vector<Line> lines;
  for (const RowValues& input : shown.inputs) {
    add_lines(lines, input, false);
  }
  add_lines(lines, shown.output, true);
  lines.push_back(real_line(is_estimate ? QObject::tr("1 / d in float") : QObject::tr("in float"), error.ideal, false));
  figure.longest_number = longest_cell(lines);
  figure.numbers = content_of(std::move(lines), palette);

  if (!newton.empty() && stage >= newton.front().stage && stage <= newton.back().stage + 1) {
    plot_estimates(newton, stage, figure);
  } else {
    plot_row(trace, errors, stage, figure);
  }
  return figure;
}

}  // namespace npuscope::window
