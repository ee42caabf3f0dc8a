#pragma once

#include <QLineEdit>
#include <QTextBrowser>

#include "analysis/report.h"
#include "window/views/program_view.h"
#include "window/widgets/grid.h"

namespace npuscope::window {

// Whether the model fits, what stays on the CPU and why, what to change, and the time of each layer.
class ReportView : public ProgramView {
  Q_OBJECT

 public:
  explicit ReportView(Workspace& workspace);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  QString present() override;
  void update_view() override;
  void prepare();
  void show_layers();
  void follow_baseline();
  void look_for_ways_down();
  void read_budget();
  void write_text();
  void follow_link(const QUrl& link);
  void export_html();
  [[nodiscard]] Fit fit() const;
  // Those that the report itself does not have: the baseline's and the verification's.
  [[nodiscard]] std::vector<ReportSection> further_sections() const;

  QLabel* target_;
  QLabel* needs_;
  QLabel* verdict_;
  QLineEdit* sram_ = new QLineEdit;
  QLineEdit* flash_ = new QLineEdit;
  QTextBrowser* findings_ = new QTextBrowser;
  Grid* layers_ = new Grid("layers");

  std::shared_ptr<const Report> report_;
  bool is_preparing_ = false;
  std::shared_ptr<const std::vector<Alternative>> ways_down_;
  bool has_asked_for_ways_ = false;
  CompilationRef baseline_;
  MapRef baseline_map_;
  std::optional<ReportSection> change_;
  Budget shown_budget_;
  QString shown_text_;
  std::vector<Note> links_;
};

}  // namespace npuscope::window
