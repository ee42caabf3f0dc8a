#pragma once

#include <QCheckBox>
#include <QComboBox>

#include "analysis/tensor_values.h"
#include "window/views/view.h"
#include "window/widgets/grid.h"

namespace npuscope::window {

// The elements of one of the selected operation's tensors, or of the model's outputs.
class ValuesView : public View {
  Q_OBJECT

 public:
  explicit ValuesView(Workspace& workspace);

 private:
  QString load() override;
  void follow() override;
  void simulate();
  void draw();

  QComboBox* choice_ = new QComboBox;
  QCheckBox* as_reals_ = new QCheckBox;
  QLabel* summary_;
  Grid* grid_ = new Grid("elements");
  std::size_t stage_ = 0;
  Tensors tensors_;
  Inputs simulated_inputs_;
  std::shared_ptr<const TensorValues> values_;
};

}  // namespace npuscope::window
