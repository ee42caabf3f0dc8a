#include "window/views/values/trace_pane.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QScrollBar>
#include <algorithm>
#include <array>

#include "window/widgets/plain_text.h"

namespace npuscope::window::values {
namespace {

QString position_text(std::int64_t index, const Shape& shape) {
  return to_qt(shape_text(coordinates_of(index, shape)));
}

QString element_text(const Sheet& sheet, std::int64_t index) {
  QString text = QObject::tr("Element %1 is %2")
                     .arg(position_text(index, sheet.type.shape))
                     .arg(sheet.values.stored.values[index], 0, 'g', 10);
  if (sheet.series(Quantity::real) != nullptr && is_integer(sheet.type.element)) {
    text += QObject::tr(", which stands for %1").arg(sheet.values.real.values[index], 0, 'g', 5);
  }
  if (const Series* in_float = sheet.series(Quantity::in_float)) {
    text += QObject::tr("; in float it is %1").arg(in_float->values[index], 0, 'g', 5);
  }
  return text + ".";
}

}  // namespace

TracePane::TracePane() : heading_(plain_label("trace_heading")) {
  auto* tables = new QHBoxLayout;
  tables->addWidget(steps_, 1);
  tables->addWidget(terms_);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(3);
  column->addWidget(heading_);
  column->addLayout(tables, 1);
  for (Grid* grid : {steps_, terms_}) {
    grid->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 2);
    grid->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    grid->horizontalHeader()->setMinimumSectionSize(1);
    grid->setSelectionBehavior(QAbstractItemView::SelectRows);
    grid->setSelectionMode(QAbstractItemView::SingleSelection);
  }
  steps_->setWordWrap(true);
  steps_->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  connect(steps_->horizontalHeader(), &QHeaderView::sectionResized, steps_, &Grid::resizeRowsToContents,
          Qt::QueuedConnection);
  terms_->horizontalHeader()->setStretchLastSection(true);
  connect(terms_, &Grid::activated, this, [this](const QModelIndex& cell) {
    const TraceTerm term = trace_->terms.at(cell.row());
    if (const TensorRef operand = operands_.at(term.operand)) {
      on_follow(operand, term.index);
    }
  });
  show_element(nullptr, -1);
}

void TracePane::show_element(const Sheet* sheet, std::int64_t index) {
  const bool has_trace = sheet != nullptr && index >= 0 && sheet->tracer.trace;
  steps_->setVisible(has_trace);
  terms_->setVisible(has_trace);
  if (!has_trace) {
    show_trace(std::make_shared<const ElementTrace>());
    if (sheet == nullptr || index < 0) {
      heading_->setText(sheet == nullptr ? QString()
                                         : QObject::tr("Click an element to see the arithmetic that made it."));
    } else {
      heading_->setText(element_text(*sheet, index) +
                        QObject::tr(" There is no arithmetic to show: %1.").arg(sheet->why_no_trace));
    }
    return;
  }
  operands_ = sheet->tracer.operands;
  show_trace(std::make_shared<const ElementTrace>(sheet->tracer.trace(index)));
  heading_->setText(element_text(*sheet, index) +
                    (static_cast<double>(trace_->result) == sheet->values.stored.values[index]
                         ? QObject::tr(" Double-click an input to go on back.")
                         : QObject::tr(" But its operation gives %1, so this step is wrong.").arg(trace_->result)));
}

void TracePane::show_trace(const std::shared_ptr<const ElementTrace>& trace) {
  trace_ = trace;
  const auto titles = [](const QStringList& all) { return [all](int column) { return all[column]; }; };
  const auto step_cell = [trace](int row, int column) {
    const TraceStep& step = trace->steps[row];
    return to_qt(*std::array{&step.name, &step.detail, &step.value}[column]);
  };
  steps_->set_content({.rows = static_cast<int>(trace->steps.size()),
                       .columns = 3,
                       .cell = step_cell,
                       .column_title = titles({QObject::tr("Step"), QObject::tr("How"), QObject::tr("Gives")}),
                       .text_columns = 2});
  steps_->horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);

  const auto term_cell = [trace, operands = operands_](int row, int column) {
    const TraceTerm& term = trace->terms[row];
    if (column > 0) {
      return QString::number(std::array{term.stored, term.weight, term.product()}[column - 1]);
    }
    const TensorRef& operand = operands.at(term.operand);
    return operand ? position_text(term.index, operand->shape()) : QObject::tr("constant");
  };
  const bool is_weighted = std::ranges::any_of(trace->terms, [](const TraceTerm& term) { return term.weight != 1; });
  terms_->set_content({.rows = static_cast<int>(trace->terms.size()),
                       .columns = is_weighted ? 4 : 2,
                       .cell = term_cell,
                       .column_title = titles({QObject::tr("Input"), QObject::tr("Stored"), QObject::tr("Weight"),
                                               QObject::tr("Product")}),
                       .text_columns = 1});
  int wanted = terms_->verticalScrollBar()->sizeHint().width() + 2 * terms_->frameWidth();
  for (int column = 0; column < terms_->model()->columnCount(); ++column) {
    wanted += std::max(static_cast<QAbstractItemView*>(terms_)->sizeHintForColumn(column) + 1,
                       terms_->horizontalHeader()->sectionSizeHint(column));
  }
  terms_->setFixedWidth(wanted + 2 * fontMetrics().averageCharWidth());
}

}  // namespace npuscope::window::values
