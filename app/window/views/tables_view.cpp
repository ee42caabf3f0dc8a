#include "window/views/tables_view.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QPushButton>
#include <QRadioButton>
#include <algorithm>

#include "analysis/flattened_inputs.h"
#include "base/error.h"
#include "base/text.h"
#include "window/views/bench_forms.h"
#include "window/views/table_figure.h"
#include "window/widgets/file_dialogs.h"
#include "window/widgets/grid.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

QString measuring() { return TablesView::tr("Measuring the tables"); }
QString counting() { return TablesView::tr("Running the tables on the data"); }

QString function_of(const ModelTable& table) {
  return to_qt(fmt::format("{} {}{}", table.error ? printable(table.error->function) : "table",
                           name_of(table.curve.input_type), table.curve.is_built_in ? ", built in" : ""));
}

QString cell_of(const ModelTable& table, int column) {
  switch (column) {
    case 0: return to_qt(table.layer);
    case 1: return function_of(table);
    case 2: return QString::number(table.levels);
    case 3: return QString::number(table.widest_gap, 'f', 0);
    case 4: return table.error ? QString::number(table.table_error / table.step, 'f', 2) : "–";
    default: return table.error ? QString::number(100 * table.loss(), 'f', table.loss() < 1e-3 ? 3 : 1) + "%" : "–";
  }
}

QString flattening_warning(const Compilation& model) {
  const std::vector<FlattenedInput> found = flattened_inputs(model.source_module().main());
  if (found.empty()) {
    return {};
  }
  return TablesView::tr("⚠ Warning: %1.").arg(to_qt(found.front().warning)) +
         (found.size() > 1 ? TablesView::tr(" `npuscope-cli tables` lists %1 more.").arg(found.size() - 1) : QString());
}

// True if the operation, of any step, does the work of the table's layer.
bool is_related(const ModelTable& table, const Operation& operation, bool is_compiled) {
  return !is_compiled && table.source && std::ranges::count(operation.origins, table.source->id) > 0;
}

}  // namespace

TablesView::TablesView(Workspace& workspace)
    : View("tables", workspace),
      of_model_(new QRadioButton(tr("The model's"))),
      on_bench_(new QRadioButton(tr("Bench"))),
      unit_(new QComboBox),
      steep_only_(new QCheckBox(tr("Steep part"))),
      with_rounding_(new QCheckBox(tr("Input rounding"))),
      export_(new QPushButton(tr("Export…"))),
      list_(new Grid("table_list")),
      form_(new TableBenchForm([this] { run_bench(); })),
      warning_(plain_label("table_warning")),
      summary_(plain_label("table_summary")),
      remark_(plain_label("table_remark")),
      curve_(new Plot("curve")),
      error_(new Plot("error")),
      why_no_tables_(tr("No model is open.")) {
  lay_out();
  connect(of_model_, &QRadioButton::clicked, this, &TablesView::draw);
  connect(on_bench_, &QRadioButton::clicked, this, &TablesView::open_bench);
  connect(unit_, &QComboBox::activated, this, &TablesView::draw);
  connect(steep_only_, &QCheckBox::clicked, this, &TablesView::draw);
  connect(with_rounding_, &QCheckBox::clicked, this, &TablesView::draw);
  connect(export_, &QPushButton::clicked, this, &TablesView::save);
  list_->on_row_chosen([this](int row) {
    current_ = row;
    draw();
    this->workspace().select({tables_->at(row).uses.front()});
  });
  show_message({});
}

void TablesView::lay_out() {
  of_model_->setObjectName("model_tables");
  of_model_->setEnabled(false);
  on_bench_->setObjectName("table_bench");
  on_bench_->setToolTip(tr("Try a function with scales of your choice, starting from the table on show"));
  on_bench_->setChecked(true);
  unit_->setObjectName("error_unit");
  unit_->addItems({tr("Error in steps"), tr("Error in real units")});
  steep_only_->setObjectName("steep_part");
  steep_only_->setToolTip(tr("Plot only the inputs over which the output changes"));
  with_rounding_->setObjectName("with_rounding");
  with_rounding_->setToolTip(tr("Also plot the error of real inputs, which are rounded before the table sees them"));
  export_->setObjectName("export_table");
  export_->setToolTip(tr("Save this table as CSV, or its plots as PNG or PDF"));
  list_->horizontalHeader()->setToolTip(plain_tooltip(
      tr("Levels: the distinct outputs that any input reaches.\n"
         "Gap: the widest between two such outputs, in output steps.\n"
         "Error: the largest against float, in output steps.\n"
         "Loss: the largest error once the input's rounding counts too, as a share of the function's range.")));
  warning_->hide();

  auto* row = new QHBoxLayout;
  row->addWidget(of_model_);
  row->addWidget(on_bench_);
  row->addStretch();
  row->addWidget(steep_only_);
  row->addWidget(with_rounding_);
  row->addWidget(unit_);
  row->addWidget(export_);
  content().setSpacing(4);
  content().addLayout(row);
  content().addWidget(warning_);
  content().addWidget(list_, 3);
  content().addWidget(form_);
  content().addWidget(summary_);
  content().addWidget(remark_);
  content().addWidget(curve_, 5);
  content().addWidget(error_, 4);
  content().addStretch();
  curve_->share_x_with(*error_);
}

void TablesView::showEvent(QShowEvent* event) {
  View::showEvent(event);
  if (is_on_bench() && !bench_table_) {
    run_bench();
  }
}

bool TablesView::is_on_bench() const { return on_bench_->isChecked(); }

QString TablesView::load() {
  workspace().background().abandon(measuring());
  workspace().background().abandon(counting());
  tables_ = nullptr;
  uses_ = nullptr;
  counted_inputs_.reset();
  followed_ = {};
  current_ = 0;
  list_->set_content({});
  warning_->hide();
  of_model_->setEnabled(true);
  of_model_->setChecked(true);
  return {};
}

void TablesView::follow() {
  if (!tables_) {
    if (!workspace().background().is_running(measuring())) {
      measure();
    }
    return;
  }
  follow_selection();
  const bool was_dropped = !uses_ && why_no_uses_.isEmpty() && !workspace().background().is_running(counting());
  if (!tables_->empty() && (counted_inputs_ != workspace().inputs() || was_dropped)) {
    count_uses();
  }
}

void TablesView::measure() {
  why_no_tables_ = measuring() + "…";
  draw();
  const auto work = [this, model = shared_compilation()](const Progress& progress) {
    const auto tables = std::make_shared<const std::vector<ModelTable>>(
        model->flow ? model_tables(*model->flow, model->labels, progress) : model_tables(model->stages(), progress));
    return
        [this, tables, warning = (flattening_warning(*model) + ' ' + to_qt(coarsest_inner_text(*tables))).trimmed()] {
          tables_ = tables;
          warning_->setText(warning);
          warning_->setVisible(!warning.isEmpty());
          list_tables();
        };
  };
  workspace().background().start(measuring(), work, [this](const QString& why) {
    why_no_tables_ = tr("The tables were not measured. %1").arg(why);
    draw();
  });
}

void TablesView::list_tables() {
  list_->set_content({.rows = static_cast<int>(tables_->size()),
                      .columns = 6,
                      .cell = [tables = tables_](int row, int column) { return cell_of((*tables)[row], column); },
                      .column_title =
                          [](int column) {
                            return QStringList{tr("Layer, worst first"), tr("Function"),     tr("Levels"),
                                               tr("Gap, steps"),         tr("Error, steps"), tr("Loss")}
                                .at(column);
                          },
                      .text_columns = 2});
  list_->fit_as_list();
  const int row_height = list_->verticalHeader()->defaultSectionSize();
  list_->setMaximumHeight(list_->horizontalHeader()->sizeHint().height() + 4 +
                          row_height * static_cast<int>(std::min<std::size_t>(tables_->size(), 12)));
  list_->setMinimumHeight(std::min(list_->maximumHeight(), 4 * row_height));
  if (tables_->empty()) {
    why_no_tables_ =
        compilation().has_run_all() ? tr("This model has no lookup table on the NPU.") : why_unfinished().simplified();
    of_model_->setEnabled(false);
    on_bench_->setChecked(true);
    run_bench();
  } else if (compilation().flow || compilation().has_run_all()) {
    why_no_tables_.clear();
  } else {
    why_no_tables_ = tr("The passes have not all run, so some tables may be missing.");
  }
  follow();
}

void TablesView::count_uses() {
  counted_inputs_ = workspace().inputs();
  uses_ = nullptr;
  why_no_uses_.clear();
  if (compilation().flow && !compilation().source) {
    why_no_uses_ =
        tr("A compiled file does not say what its tables stand for. Give its source, in the Compare tab, to see their "
           "error, and your data.");
    draw();
    return;
  }
  draw();
  const auto work = [this, model = shared_compilation(), tables = tables_,
                     inputs = workspace().inputs()](const Progress& progress) {
    const Module& module = model->source ? model->source_module() : lowered_module(model->stages());
    return [this, uses = std::make_shared<const std::vector<TableUse>>(
                      table_uses(module, *tables, inputs.frames_for(module.main()), progress))] {
      uses_ = uses;
      draw();
    };
  };
  workspace().background().start(counting(), work, [this](const QString& why) {
    why_no_uses_ = tr("The data is not shown. %1").arg(why.simplified());
    draw();
  });
}

void TablesView::follow_selection() {
  const Selection before = std::exchange(followed_, workspace().selection());
  if (before == followed_ || !followed_.operation || tables_->empty()) {
    return;
  }
  const Operation& selected = *followed_.operation;
  const bool is_compiled = compilation().flow.has_value();
  auto found = std::ranges::find_if(*tables_, [&](const ModelTable& table) {
    return std::ranges::count(table.uses, selected.id, &Operation::id) > 0;
  });
  if (found == tables_->end() && !is_related(tables_->at(current_), selected, is_compiled)) {
    found = std::ranges::find_if(*tables_,
                                 [&](const ModelTable& table) { return is_related(table, selected, is_compiled); });
  }
  if (found != tables_->end() && &*found != &tables_->at(current_)) {
    current_ = found - tables_->begin();
    draw();
  }
}

void TablesView::open_bench() {
  if (tables_ && !tables_->empty()) {
    const TableCurve& curve = tables_->at(current_).curve;
    const npu::TableMeaning& meaning = curve.meaning;
    if (curve.input_type == curve.output_type && std::ranges::count(TableBench::functions(), meaning.function) > 0 &&
        (curve.input_type != DataType::i16 || meaning.input_zero == 0)) {
      form_->set_bench({meaning.function, curve.input_type, meaning.input_scale, meaning.input_zero,
                        meaning.output_scale, meaning.output_zero, meaning.parameter});
    }
  }
  run_bench();
}

void TablesView::run_bench() {
  const auto show = [this](std::shared_ptr<const ModelTable> table, const QString& why_not) {
    bench_table_ = std::move(table);
    why_no_bench_table_ = tr("There is no table: %1").arg(why_not);
    draw();
  };
  const auto work = [show, bench = form_->bench()](const Progress&) {
    return [show, table = std::make_shared<const ModelTable>(lower_on_bench(bench))] { show(table, {}); };
  };
  workspace().background().start(tr("Making the bench's table"), work,
                                 [show](const QString& why) { show(nullptr, why); });
}

std::shared_ptr<const ModelTable> TablesView::shown_table() const {
  if (is_on_bench()) {
    return bench_table_;
  }
  return tables_ && !tables_->empty() ? std::shared_ptr<const ModelTable>(tables_, &tables_->at(current_)) : nullptr;
}

const TableUse& TablesView::shown_use() const {
  static const TableUse none;
  return uses_ && !is_on_bench() ? uses_->at(current_) : none;
}

QString TablesView::remark() const {
  if (is_on_bench()) {
    const QString why = of_model_->isEnabled() ? QString() : why_no_tables_;
    return (why + " " + tr("The bench puts one operator through the compiler's own passes.")).trimmed();
  }
  if (!tables_ || tables_->empty() || !counted_inputs_) {
    return {};
  }
  QString use;
  if (!uses_) {
    use = why_no_uses_.isEmpty() ? counting() + "…" : why_no_uses_;
  } else if (shown_use().counts.empty()) {
    use = tables_->at(current_).error
              ? tr("The source has no tensor that holds this table's inputs, so the data is not shown.")
              : tr("It is not the whole of one operator of the source, so its function is not known.");
  } else {
    const std::size_t frames = counted_inputs_->frame + 1;
    use = use_summary(tables_->at(current_), shown_use(),
                      counted_inputs_->description + (frames > 1 ? tr(", %1 frames").arg(frames) : QString()));
  }
  return (why_no_tables_ + " " + use).trimmed();
}

void TablesView::draw() {
  const std::shared_ptr<const ModelTable> table = shown_table();
  const bool has_error = table && table->error;
  form_->setVisible(is_on_bench());
  list_->setVisible(!is_on_bench() && table);
  curve_->setVisible(table != nullptr);
  error_->setVisible(has_error);
  unit_->setEnabled(has_error);
  with_rounding_->setEnabled(has_error);
  export_->setEnabled(table != nullptr);
  remark_->setText(remark());
  if (!table) {
    summary_->setText(is_on_bench() ? why_no_bench_table_ : why_no_tables_);
    curve_->set_curves({});
    error_->set_curves({});
    return;
  }
  if (!is_on_bench()) {
    list_->show_row(static_cast<int>(current_));
  }
  summary_->setText(table_summary(*table));
  const bool in_steps = unit_->currentIndex() == 0;
  // The two plots share one axis, which the lower one names.
  curve_->set_labels(has_error ? QString() : tr("Input (stored)"),
                     has_error ? tr("Output (real)") : tr("Output (stored)"));
  error_->set_labels(tr("Input (real value)"), in_steps ? tr("Error (steps)") : tr("Error (real)"));
  const auto cropped = [&](std::vector<Plot::Curve> curves) {
    return steep_only_->isChecked() ? steep_part(*table, std::move(curves)) : std::move(curves);
  };
  error_->set_curves(has_error ? cropped(error_curves(*table, in_steps ? table->step : 1, with_rounding_->isChecked()))
                               : std::vector<Plot::Curve>());
  curve_->set_curves(cropped(output_curves(*table, shown_use())));
}

void TablesView::save() {
  const auto make = [this](const QString& suffix) -> std::function<QByteArray()> {
    const std::shared_ptr<const ModelTable> table = shown_table();
    if (table && (suffix == "png" || suffix == "pdf")) {
      const QString caption = QStringList{to_qt(table->layer) + ": " + function_of(*table), summary_->text(),
                                          shown_use().counts.empty() ? QString() : remark_->text()}
                                  .join('\n');
      return Plot::picture_of(
          table->error ? std::vector<const Plot*>{curve_, error_} : std::vector<const Plot*>{curve_}, caption.trimmed(),
          suffix == "pdf");
    }
    return [table, use = shown_use(), is_csv = suffix == "csv"] {
      require(table != nullptr, "no table is on show");
      require(is_csv, "the name must end in .csv, .png or .pdf");
      return QByteArray::fromStdString(table_csv(*table, use));
    };
  };
  ask_and_save(
      *this, workspace(), tr("Export the Table"),
      {tr("Every input and output (*.csv)"), tr("The plots as an image (*.png)"), tr("The plots as PDF (*.pdf)")},
      "table", make);
}

}  // namespace npuscope::window
