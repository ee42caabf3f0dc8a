#pragma once

#include <QPlainTextEdit>

#include "window/views/view.h"
#include "window/widgets/grid.h"

namespace npuscope::window {

// What the model needs, what stays on the CPU and why, and the time of each layer.
class ReportView : public View {
  Q_OBJECT

 public:
  explicit ReportView(Workspace& workspace);

 private:
  QString load() override;
  void follow() override;

  QLabel* needs_;
  QPlainTextEdit* findings_ = new QPlainTextEdit;
  Grid* layers_ = new Grid("layers");
};

}  // namespace npuscope::window
