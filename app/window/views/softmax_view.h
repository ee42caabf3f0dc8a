#pragma once

#include "window/views/view.h"

class QComboBox;
class QLineEdit;
class QSpinBox;
class QSplitter;

namespace npuscope::window {

class Grid;
class Plot;
class SoftmaxBenchForm;

// One row of a softmax, followed through its integer stages: a row of the model's data, or one that the user types.
class SoftmaxView : public View {
  Q_OBJECT

 public:
  explicit SoftmaxView(Workspace& workspace);

 protected:
  void showEvent(QShowEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  struct Sites;
  struct Traced;

  QString load() override;
  void follow() override;

  void lay_out();
  void lower_source();
  void take_sites(std::shared_ptr<const Sites> sites);
  // Null while the row is typed.
  [[nodiscard]] const SoftmaxSite* site() const;
  void change_site();
  void start_typing();
  void trace();
  void show_trace(std::shared_ptr<const Traced> traced);
  void show_failure(const QString& why);
  void show_stage(int stage);

  void show_selected_stage();

  QComboBox* choice_;
  QLabel* row_label_;
  QSpinBox* row_;
  SoftmaxBenchForm* form_;
  QWidget* typing_;
  QLineEdit* typed_;
  QComboBox* typed_as_;
  QLabel* summary_;
  QSplitter* halves_;
  Grid* stages_;
  QLabel* formula_;
  QLabel* stage_error_;
  Grid* numbers_;
  Plot* plot_;

  std::shared_ptr<const Sites> sites_;  // null while a compiled file's source is being lowered
  Inputs traced_inputs_;
  Selection followed_;
  bool needs_trace_ = true;
  ArrayRef input_;  // of the softmax: the slow part, and the same for every row
  QString input_source_;
  std::shared_ptr<const Traced> traced_;
  int stage_ = 0;
};

}  // namespace npuscope::window
