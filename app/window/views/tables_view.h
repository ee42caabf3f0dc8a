#pragma once

#include <QComboBox>

#include "window/views/view.h"
#include "window/widgets/plot.h"

namespace npuscope::window {

// Each lookup table against the real function that it stands for.
class TablesView : public View {
  Q_OBJECT

 public:
  explicit TablesView(Workspace& workspace);

 private:
  QString load() override;
  void follow() override;
  void draw(int index);

  QComboBox* tables_ = new QComboBox;
  QLabel* summary_;
  Plot* curve_ = new Plot("curve");
  Plot* error_ = new Plot("error");
};

}  // namespace npuscope::window
