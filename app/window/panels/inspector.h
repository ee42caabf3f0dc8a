#pragma once

#include <QLabel>
#include <QTreeWidget>

#include "analysis/properties.h"
#include "analysis/provenance.h"
#include "window/state/workspace.h"

namespace npuscope::window {

// Everything about the selection; about the model while there is none.
class Inspector : public QWidget {
  Q_OBJECT

 public:
  explicit Inspector(Workspace& workspace);

 private:
  void fill();
  void add(const std::vector<Property>& properties);
  void add_relatives(const QString& title, const std::optional<Relatives>& relatives);

  Workspace& workspace_;
  QLabel* title_;
  QLabel* remark_;
  QTreeWidget* tree_ = new QTreeWidget;
  std::map<const QTreeWidgetItem*, OperationRef> links_;
};

}  // namespace npuscope::window
