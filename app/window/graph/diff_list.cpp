#include "window/graph/diff_list.h"

#include <QFontDatabase>
#include <QHeaderView>
#include <QScopedValueRollback>

#include "window/graph/marks.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {

class DiffList::Lines : public QAbstractListModel {
 public:
  explicit Lines(QWidget* view) : QAbstractListModel(view), view_(view) {}

  void assign(std::vector<DiffLine> lines) {
    beginResetModel();
    lines_ = std::move(lines);
    endResetModel();
  }

  [[nodiscard]] const std::vector<DiffLine>& all() const { return lines_; }
  [[nodiscard]] QModelIndex index_of(std::vector<DiffLine>::const_iterator line) const {
    return index(static_cast<int>(line - lines_.begin()));
  }
  [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(lines_.size());
  }

  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
    const DiffLine& line = lines_[index.row()];
    if (role == Qt::DisplayRole) {
      return to_qt(line.sign + (" " + line.text));
    }
    if (role == Qt::BackgroundRole && line.sign != ' ') {
      return colours::tinted(view_->palette().base().color(),
                             colour_of(line.sign == '+' ? Change::added : Change::removed), 0.22F);
    }
    return {};
  }

 private:
  const QWidget* view_;
  std::vector<DiffLine> lines_;
};

DiffList::DiffList() : lines_(new Lines(this)) {
  setObjectName("text_diff");
  setModel(lines_);
  QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  fixed.setStyleHint(QFont::Monospace);
  setFont(fixed);
  setShowGrid(false);
  setWordWrap(false);
  setTabKeyNavigation(false);
  setSelectionMode(SingleSelection);
  setHorizontalScrollMode(ScrollPerPixel);
  horizontalHeader()->hide();
  horizontalHeader()->setStretchLastSection(true);
  verticalHeader()->hide();
  verticalHeader()->setMinimumSectionSize(1);
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 3);
}

void DiffList::show_lines(std::vector<DiffLine> lines) {
  const QScopedValueRollback following(is_following_, true);
  lines_->assign(std::move(lines));
  std::size_t longest = 0;
  for (const DiffLine& line : lines_->all()) {
    longest = std::max(longest, line.text.size());
  }
  const double width = QFontMetricsF(font()).horizontalAdvance('0') * static_cast<double>(longest + 4);
  horizontalHeader()->setMinimumSectionSize(static_cast<int>(std::min(width, 30'000.0)));
  setColumnWidth(0, horizontalHeader()->minimumSectionSize());
  doItemsLayout();
  const auto change = std::ranges::find_if(lines_->all(), [](const DiffLine& line) { return line.sign != ' '; });
  if (change != lines_->all().end()) {
    scrollTo(lines_->index(std::max(lines_->index_of(change).row() - 3, 0)), PositionAtTop);
  }
}

void DiffList::select_line_of(const OperationRef& operation, bool bring_into_view) {
  const QScopedValueRollback following(is_following_, true);
  const auto line = operation ? std::ranges::find(lines_->all(), operation, &DiffLine::operation) : lines_->all().end();
  if (line == lines_->all().end()) {
    clearSelection();
    return;
  }
  setAutoScroll(bring_into_view);
  setCurrentIndex(lines_->index_of(line));
  setAutoScroll(true);
}

void DiffList::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QTableView::currentChanged(current, previous);
  if (!is_following_ && current.isValid() && lines_->all()[current.row()].operation) {
    Q_EMIT operation_chosen(OperationRef(lines_->all()[current.row()].operation));
  }
}

}  // namespace npuscope::window
