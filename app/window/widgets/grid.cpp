#include "window/widgets/grid.h"

#include <QHeaderView>
#include <QScopedValueRollback>

#include "window/widgets/plain_text.h"

namespace npuscope::window {

class Grid::Model : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void set_content(Content content) {
    beginResetModel();
    content_ = std::move(content);
    endResetModel();
  }

  int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : content_.rows; }
  int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : content_.columns; }

  QVariant data(const QModelIndex& index, int role) const override {
    const bool is_text = index.column() < content_.text_columns;
    switch (role) {
      case Qt::DisplayRole: return content_.cell(index.row(), index.column());
      case Qt::ToolTipRole: return is_text ? plain_tooltip(content_.cell(index.row(), index.column())) : QVariant();
      case Qt::TextAlignmentRole: return (Qt::AlignVCenter | (is_text ? Qt::AlignLeft : Qt::AlignRight)).toInt();
      case Qt::BackgroundRole: return content_.fill ? content_.fill(index.row(), index.column()) : QVariant();
      default: return {};
    }
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    const auto& title = orientation == Qt::Horizontal ? content_.column_title : content_.row_title;
    return role == Qt::DisplayRole && title ? title(section) : QVariant();
  }

 private:
  Content content_;
};

Grid::Grid(const char* object_name) : model_(new Model(this)) {
  setObjectName(object_name);
  setModel(model_);
  setWordWrap(false);
  setHorizontalScrollMode(ScrollPerPixel);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setResizeContentsPrecision(50);
  verticalHeader()->setMinimumSectionSize(1);
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
}

void Grid::set_content(Content content) {
  verticalHeader()->setVisible(content.row_title != nullptr);
  model_->set_content(std::move(content));
}

void Grid::fit_as_list() {
  horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
}

void Grid::on_row_chosen(const std::function<void(int)>& chosen) {
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  // A click on the row that show_row() marked changes no selection here, but is still a choice.
  connect(this, &QTableView::clicked, this, [chosen](const QModelIndex& index) { chosen(index.row()); });
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this, chosen](const QItemSelection& selected) {
            if (!is_showing_row_ && !selected.empty()) {
              chosen(selected.front().top());
            }
          });
}

void Grid::show_row(int row) {
  const QScopedValueRollback showing(is_showing_row_, true);
  if (row < 0) {
    clearSelection();
  } else if (!selectionModel()->isRowSelected(row)) {
    selectRow(row);
    scrollTo(model_->index(row, 0));
  }
}

}  // namespace npuscope::window
