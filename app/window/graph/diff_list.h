#pragma once

#include <QTableView>

#include "analysis/listing_diff.h"

namespace npuscope::window {

// A step as text, with a line for each operation and a sign on each that came or went.
class DiffList : public QTableView {
  Q_OBJECT

 public:
  DiffList();

  // Opens on the first change.
  void show_lines(std::vector<DiffLine> lines);
  // Null selects nothing.
  void select_line_of(const OperationRef& operation, bool bring_into_view);

 Q_SIGNALS:
  // Only for what the user does.
  void operation_chosen(const OperationRef& operation);

 protected:
  void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

 private:
  class Lines;

  Lines* lines_;
  bool is_following_ = false;
};

}  // namespace npuscope::window
