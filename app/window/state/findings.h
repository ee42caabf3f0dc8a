#pragma once

#include "window/state/inputs.h"
#include "window/state/position.h"

// What the Compare tab shows. All of these are slow.
namespace npuscope::window {

struct Findings {
  struct Line {
    QStringList cells;
    OperationRef operation;  // of the open model; may be null
  };

  bool agrees = false;
  QString verdict;
  QStringList headings;
  std::vector<Line> lines;
  std::vector<Line> costs;  // layer, the baseline's cycles, the open model's, the change
  // Where the open file is compiled and the baseline is its source.
  std::optional<std::vector<LayerLabel>> labels;
};

Findings against_baseline(const Compilation& model, const Compilation& baseline, const Inputs& inputs,
                          const Progress& progress);
Findings against_dump(const Compilation& model, const QString& path, const Inputs& inputs, const Progress& progress);

}  // namespace npuscope::window
