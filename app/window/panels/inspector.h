#pragma once

#include <QComboBox>
#include <QLabel>
#include <QTreeWidget>

#include "analysis/layer_properties.h"
#include "analysis/lineage.h"
#include "analysis/provenance.h"
#include "window/state/workspace.h"

namespace npuscope::window {

class WeightHistogram;

// Everything about the selection; about the model while there is none.
class Inspector : public QWidget {
  Q_OBJECT

 public:
  explicit Inspector(Workspace& workspace);

 private:
  void fill();
  void show_heading(const QString& title, const QString& remark);
  void show_command(const TimelineEntry& entry);
  void show_operation(const OperationRef& operation);
  // For an operation of any step. Null hides them.
  void show_decisions(const OperationRef& operation);
  // In the background.
  void read_constants(const OperationRef& operation);
  void show_histograms(std::vector<ConstantHistogram> histograms);
  void add(const std::vector<Property>& properties);
  void add_property(QTreeWidgetItem* parent, const Property& property);
  void add_link(QTreeWidgetItem* parent, const QString& name, const OperationRef& operation);
  void add_sources(const Operation& operation);
  void add_relatives(const QString& title, const std::vector<Relatives>& line);
  void fit_names();

  Workspace& workspace_;
  QLabel* title_;
  QLabel* remark_;
  QLabel* decisions_;
  QTreeWidget* tree_ = new QTreeWidget;
  QComboBox* constants_ = new QComboBox;
  WeightHistogram* histogram_;
  std::vector<ConstantHistogram> histograms_;
  std::map<const QTreeWidgetItem*, OperationRef> links_;
  std::map<const QTreeWidgetItem*, std::vector<Property>> unopened_;  // long lists get their rows when opened
  Selection shown_;
};

}  // namespace npuscope::window
