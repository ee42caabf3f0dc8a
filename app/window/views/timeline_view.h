#pragma once

#include "window/views/view.h"
#include "window/widgets/grid.h"
#include "window/widgets/legend.h"
#include "window/widgets/plot.h"

namespace npuscope::window {

// The commands over estimated time, and as a list. The inspector decodes the selected one.
class TimelineView : public View {
  Q_OBJECT

 public:
  explicit TimelineView(Workspace& workspace);

 private:
  QString load() override;
  void follow() override;
  void choose(std::size_t entry);

  QLabel* summary_;
  Legend* legend_ = new Legend;
  Plot* lanes_ = new Plot("lanes");
  Grid* commands_ = new Grid("commands");
};

}  // namespace npuscope::window
