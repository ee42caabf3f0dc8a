#pragma once

#include <QPalette>

#include "analysis/softmax_errors.h"
#include "window/widgets/grid.h"
#include "window/widgets/plot.h"

// The words, the numbers and the curves that show one row of a softmax.
namespace npuscope::window {

// `source` says where the row is from.
QString softmax_summary(const SoftmaxSite& site, const SoftmaxTrace& trace, const QString& source);

struct StageFigure {
  QString error;
  Grid::Content numbers;
  int longest_number = 0;  // in characters
  QString x_title;
  QString y_title;
  std::vector<Plot::Curve> curves;
};

StageFigure stage_figure(const SoftmaxTrace& trace, const SoftmaxErrors& errors, std::size_t stage,
                         const QPalette& palette);

}  // namespace npuscope::window
