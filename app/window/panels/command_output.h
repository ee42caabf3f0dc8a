#pragma once

#include <QLabel>
#include <QWidget>

#include "analysis/program_map.h"
#include "simulate/simulator.h"
#include "window/widgets/grid.h"

namespace npuscope::window {

// The values that one command wrote when the stream was executed.
class CommandOutput : public QWidget {
  Q_OBJECT

 public:
  CommandOutput();

  void show_text(const QString& text);
  void show_entry(const ProgramMap& map, std::size_t entry, const Inference& inference);

 private:
  QLabel* summary_;
  Grid* values_ = new Grid("written");
};

}  // namespace npuscope::window
