#pragma once

#include <QPushButton>
#include <QTreeWidget>

#include "window/state/findings.h"
#include "window/views/view.h"

namespace npuscope::window {

// The open model against the baseline, or against a board's output: where the numbers part, and how the cost moves.
class CompareView : public View {
  Q_OBJECT

 public:
  explicit CompareView(Workspace& workspace);

 private:
  QString load() override;
  void follow() override;

  void add_buttons();
  void use_dump(const QString& path);
  void compare();
  void show_findings(const Findings& findings);
  void fill(QTreeWidget& table, const std::vector<Findings::Line>& lines);

  QLabel* against_;
  QLabel* verdict_;
  QPushButton* reproduce_ = new QPushButton(tr("Save a Reproducer…"));
  QTreeWidget* differences_ = new QTreeWidget;
  QTreeWidget* costs_ = new QTreeWidget;
  Operations links_;
  QString dump_;  // takes the baseline's place while it is set
  // What the findings on show were made from.
  std::optional<std::tuple<CompilationRef, QString, Inputs>> compared_;
  CompilationRef labelled_;
};

}  // namespace npuscope::window
