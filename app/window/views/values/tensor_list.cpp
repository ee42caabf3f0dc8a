#include "window/views/values/tensor_list.h"

#include <algorithm>
#include <unordered_set>

#include "operators/tfl/resources.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window::values {

void TensorList::offer(const Graph& graph, const OperationRef& selected) {
  beginResetModel();
  entries_.clear();
  std::unordered_set<int> offered;
  const auto add = [&](const QString& role, const Tensors& tensors) {
    for (const TensorRef& tensor : tensors) {
      if (tensor && is_numeric(tensor->element()) && offered.insert(tensor->id).second) {
        entries_.push_back({role, tensor});
      }
    }
  };
  if (selected) {
    add(QObject::tr("Output"), selected->outputs);
    add(QObject::tr("Input"), selected->inputs);
    // So that state is always listed as such.
    offered.clear();
  }
  add(QObject::tr("The model's output"), graph.outputs);
  add(QObject::tr("The model's input"), graph.inputs);
  const QString before = QObject::tr("State before");
  const QString after = QObject::tr("State after");
  for (const State& state : graph.states) {
    add(before, {state.before});
    add(after, {state.after});
  }
  for (const OperationRef& operation : graph.operations) {
    if (operation->op.as<tfl::ReadVariable>() != nullptr) {
      add(before, operation->outputs);
    } else if (operation->op.as<tfl::AssignVariable>() != nullptr) {
      add(after, operation->inputs);
    }
    for (const TensorRef& input : operation->inputs) {
      if (input && input->is_variable) {
        add(QObject::tr("State"), {input});
      }
    }
  }
  const QString other = QObject::tr("Tensor");
  for (const OperationRef& operation : graph.operations) {
    add(other, operation->outputs);
  }
  endResetModel();
}

int TensorList::row_of(const Tensor& tensor) const {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.tensor->id == tensor.id; });
  return found == entries_.end() ? -1 : static_cast<int>(found - entries_.begin());
}

int TensorList::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(entries_.size());
}

QVariant TensorList::data(const QModelIndex& index, int role) const {
  if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::EditRole && role != Qt::ToolTipRole)) {
    return {};
  }
  const Entry& entry = entries_.at(index.row());
  const QString title = entry.role + to_qt(" " + type_text(entry.tensor->type) + " " + entry.tensor->label());
  return role == Qt::ToolTipRole ? plain_tooltip(title) : title;
}

}  // namespace npuscope::window::values
