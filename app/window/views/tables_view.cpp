#include "window/views/tables_view.h"

#include <fmt/format.h>

#include "base/text.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {

TablesView::TablesView(Workspace& workspace) : View("tables", workspace), summary_(plain_label("table_summary")) {
  tables_->setObjectName("table_choice");
  tables_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  auto* row = new QHBoxLayout;
  row->addWidget(new QLabel(tr("Table, worst first:")));
  row->addWidget(tables_, 1);
  content().addLayout(row);
  content().addWidget(summary_);
  content().addWidget(curve_, 4);
  content().addWidget(error_, 3);
  curve_->set_labels(tr("Input (real value)"), tr("Output (real value)"));
  error_->set_labels(tr("Input (real value)"), tr("Error (steps)"));
  curve_->share_x_with(*error_);
  connect(tables_, &QComboBox::currentIndexChanged, this, &TablesView::draw);
  connect(tables_, &QComboBox::activated, this,
          [this](int index) { this->workspace().select({compilation().tables[index].operation}); });
}

QString TablesView::load() {
  tables_->clear();
  for (const TableError& table : compilation().tables) {
    tables_->addItem(to_qt(fmt::format("{}: off by up to {:.2f} steps, in {}", printable(table.function), table.largest,
                                       table.operation->output()->label())));
  }
  if (tables_->count() > 0) {
    return {};
  }
  if (compilation().session.is_compiled_file()) {
    return tr(
        "A compiled file does not say which functions its tables stand for. Open the model that it was made from.");
  }
  return compilation().has_run_all()
             ? tr("Nothing in this model becomes a lookup table on the NPU, as a sigmoid, a tanh or a softmax would.")
             : why_unfinished();
}

void TablesView::follow() {
  const OperationRef& selected = workspace().selection().operation;
  if (!selected) {
    return;
  }
  const std::vector<TableError>& tables = compilation().tables;
  const auto is_related = [&](const TableError& table) {
    return std::ranges::find_first_of(table.operation->origins, selected->origins) != table.operation->origins.end();
  };
  auto found = std::ranges::find(tables, selected->id, [](const TableError& table) { return table.operation->id; });
  if (found == tables.end() && !is_related(tables[tables_->currentIndex()])) {
    found = std::ranges::find_if(tables, is_related);
  }
  if (found != tables.end()) {
    tables_->setCurrentIndex(static_cast<int>(found - tables.begin()));
  }
}

void TablesView::draw(int index) {
  if (index < 0) {
    return;
  }
  const TableError& table = compilation().tables[index];
  summary_->setText(to_qt(fmt::format(
      "Over all {} inputs, the error is at most {:.2f} output steps, and {:.2f} on average. One step is {:.4g}. It "
      "reaches {}.",
      table.input.size(), table.largest, table.mean, table.output_step, count_of(table.levels, "distinct output"))));
  curve_->set_curves({{tr("%1 in float").arg(to_qt(printable(table.function))), colours::orange, Plot::Style::line,
                       table.input, table.ideal},
                      {tr("on the NPU"), colours::blue, Plot::Style::steps, table.input, table.actual}});
  error_->set_curves({{tr("NPU less float"), colours::vermilion, Plot::Style::steps, table.input, table.error}});
}

}  // namespace npuscope::window
