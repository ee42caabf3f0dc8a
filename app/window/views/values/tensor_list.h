#pragma once

#include <QAbstractListModel>

#include "graph/module.h"

namespace npuscope::window::values {

// The tensors on offer: the selected operation's, the model's own, its state, and then every other result. Titles are
// made as they are drawn.
class TensorList : public QAbstractListModel {
 public:
  using QAbstractListModel::QAbstractListModel;

  // `selected` may be null.
  void offer(const Graph& graph, const OperationRef& selected);
  [[nodiscard]] const TensorRef& tensor(int row) const { return entries_.at(row).tensor; }
  // -1 if it is not on offer.
  [[nodiscard]] int row_of(const Tensor& tensor) const;

  [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

 private:
  struct Entry {
    QString role;
    TensorRef tensor;
  };

  std::vector<Entry> entries_;
};

}  // namespace npuscope::window::values
