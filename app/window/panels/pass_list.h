#pragma once

#include <QCheckBox>
#include <QTreeWidget>

#include "window/state/stepper.h"

namespace npuscope::window {

// The pipeline, with what each pass did. Its current row is the current step, and a pass opens into its rewrites.
class PassList : public QWidget {
  Q_OBJECT

 public:
  PassList(Workspace& workspace, Stepper& stepper);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void fill();
  void describe(QTreeWidgetItem& item, std::size_t step) const;
  void add_rewrites(QTreeWidgetItem& item) const;
  void show_position();
  void switch_pass(const QTreeWidgetItem& item);

  Workspace& workspace_;
  Stepper& stepper_;
  QTreeWidget* tree_ = new QTreeWidget;
  QCheckBox* hide_idle_ = new QCheckBox;
  std::vector<QTreeWidgetItem*> steps_;
};

}  // namespace npuscope::window
