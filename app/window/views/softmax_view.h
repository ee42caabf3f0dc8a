#pragma once

#include <QComboBox>
#include <QSpinBox>

#include "window/views/view.h"
#include "window/widgets/grid.h"
#include "window/widgets/plot.h"

namespace npuscope::window {

// One row of a softmax, followed through its integer stages.
class SoftmaxView : public View {
  Q_OBJECT

 public:
  explicit SoftmaxView(Workspace& workspace);

 private:
  QString load() override;
  void follow() override;

  [[nodiscard]] const SoftmaxSite& site() const { return compilation().softmaxes[sites_->currentIndex()]; }
  void change_site();
  void trace();
  void show_trace(std::shared_ptr<const SoftmaxTrace> trace);
  void show_stage(int stage);
  void show_selected_stage();

  QComboBox* sites_ = new QComboBox;
  QSpinBox* row_ = new QSpinBox;
  QLabel* summary_;
  Grid* stages_ = new Grid("stages");
  QLabel* formula_;
  Grid* numbers_ = new Grid("numbers");
  Plot* plot_ = new Plot("row_plot");
  Inputs traced_inputs_;
  bool needs_trace_ = true;
  ArrayRef input_;  // of the softmax: the slow part, and the same for every row
  QString input_source_;
  std::shared_ptr<const SoftmaxTrace> trace_;
  int stage_ = 0;
};

}  // namespace npuscope::window
