#pragma once

#include "window/views/view.h"

class QCheckBox;
class QComboBox;
class QPushButton;
class QRadioButton;

namespace npuscope {
struct ModelTable;
struct TableUse;
}  // namespace npuscope

namespace npuscope::window {

class Grid;
class Plot;
class TableBenchForm;

// Each lookup table against the real function that it stands for; and a bench, which needs no model.
class TablesView : public View {
  Q_OBJECT

 public:
  explicit TablesView(Workspace& workspace);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QString load() override;
  void follow() override;

  void lay_out();
  void measure();
  void list_tables();
  void count_uses();
  void follow_selection();
  void open_bench();
  void run_bench();
  void draw();
  void save();
  [[nodiscard]] bool is_on_bench() const;
  // Null if there is none.
  [[nodiscard]] std::shared_ptr<const ModelTable> shown_table() const;
  [[nodiscard]] const TableUse& shown_use() const;
  [[nodiscard]] QString remark() const;

  QRadioButton* of_model_;
  QRadioButton* on_bench_;
  QComboBox* unit_;
  QCheckBox* steep_only_;
  QCheckBox* with_rounding_;
  QPushButton* export_;
  Grid* list_;
  TableBenchForm* form_;
  QLabel* warning_;
  QLabel* summary_;
  QLabel* remark_;
  Plot* curve_;
  Plot* error_;

  std::shared_ptr<const std::vector<ModelTable>> tables_;  // null until they are measured
  std::shared_ptr<const std::vector<TableUse>> uses_;      // null until they are counted
  std::optional<Inputs> counted_inputs_;
  QString why_no_tables_;
  QString why_no_uses_;
  std::size_t current_ = 0;
  Selection followed_;
  std::shared_ptr<const ModelTable> bench_table_;
  QString why_no_bench_table_;
};

}  // namespace npuscope::window
