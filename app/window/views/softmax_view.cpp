#include "window/views/softmax_view.h"

#include <QHeaderView>
#include <QSplitter>

#include "base/error.h"
#include "simulate/simulator.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

QString tracing() { return SoftmaxView::tr("Simulating the softmax"); }

// The softmax's input, and where it is from.
std::pair<ArrayRef, QString> input_of(const Compilation& model, const SoftmaxSite& site, const Inputs& inputs) {
  try {
    return {softmax_input(model.stages(), site, inputs.values_for(model.graph(0))), inputs.description};
  } catch (const Unsupported&) {
    return {random_values({site.source->input()}, 1).front(),
            SoftmaxView::tr("seeded values, not the model's: an operator before it cannot be simulated")};
  }
}

struct Line {
  QString title;
  QStringList cells;
  bool is_result = false;
};

Line real_line(const QString& title, const std::vector<double>& values, bool is_result) {
  // The single values of the reciprocal converge in their last digits.
  Line line{title, {}, is_result};
  for (const double value : values) {
    line.cells << QString::number(value, 'g', values.size() == 1 ? 10 : 5);
  }
  return line;
}

void add_lines(std::vector<Line>& lines, const RowValues& values, bool is_result) {
  const QString name = to_qt(values.name);
  Line& stored = lines.emplace_back(name + ": " + to_qt(values.format).section(',', 0, 0), QStringList(), is_result);
  for (const std::int64_t value : values.stored) {
    stored.cells << QString::number(value);
  }
  lines.push_back(real_line(SoftmaxView::tr("%1: real").arg(name), values.real, is_result));
}

int widest_cell(const std::vector<Line>& lines, const QFontMetrics& metrics) {
  qsizetype characters = lines.front().cells.size() == 1 ? 12 : 5;
  for (const Line& line : lines) {
    for (const QString& cell : line.cells) {
      characters = std::max(characters, cell.size());
    }
  }
  return static_cast<int>(characters + 1) * metrics.horizontalAdvance('0');
}

Grid::Content content_of(std::vector<Line> all, const QPalette& palette) {
  const auto lines = std::make_shared<const std::vector<Line>>(std::move(all));
  const qsizetype columns =
      std::ranges::max(*lines, {}, [](const Line& line) { return line.cells.size(); }).cells.size();
  const QColor paper = palette.base().color();
  return {
      .rows = static_cast<int>(lines->size()),
      .columns = static_cast<int>(columns),
      .cell = [lines](int row, int column) { return (*lines)[row].cells.value(column); },
      .column_title =
          [columns](int column) { return columns == 1 ? SoftmaxView::tr("For the row") : QString("[%1]").arg(column); },
      .row_title = [lines](int row) { return (*lines)[row].title; },
      .fill = [lines, paper](
                  int row, int) { return colours::tinted(paper, colours::sky, (*lines)[row].is_result ? 0.25F : 0); }};
}

}  // namespace

SoftmaxView::SoftmaxView(Workspace& workspace)
    : View("softmax", workspace), summary_(plain_label("softmax_summary")), formula_(plain_label("formula")) {
  sites_->setObjectName("softmax_choice");
  sites_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  row_->setObjectName("row");
  row_->setKeyboardTracking(false);
  auto* controls = new QHBoxLayout;
  controls->addWidget(sites_, 1);
  controls->addWidget(new QLabel(tr("Row:")));
  controls->addWidget(row_);
  content().addLayout(controls);
  content().addWidget(summary_);

  auto* details = new QWidget;
  auto* column = new QVBoxLayout(details);
  column->setContentsMargins({});
  column->addWidget(formula_);
  column->addWidget(numbers_);
  column->addWidget(plot_, 1);
  auto* halves = new QSplitter;
  halves->addWidget(stages_);
  halves->addWidget(details);
  halves->setSizes({800, 1200});
  content().addWidget(halves, 1);
  QFont bold = font();
  bold.setBold(true);
  formula_->setFont(bold);

  plot_->use_whole_x_ticks();

  connect(sites_, &QComboBox::activated, this, [this] {
    change_site();
    this->workspace().select({site().source});
    follow();
  });
  connect(row_, &QSpinBox::valueChanged, this, &SoftmaxView::trace);
  stages_->on_row_chosen([this](int stage) {
    if (trace_) {
      show_stage(stage);
      this->workspace().select({trace_->stages[stage].operation});
    }
  });
}

QString SoftmaxView::load() {
  workspace().background().abandon(tracing());
  sites_->clear();
  for (const SoftmaxSite& found : compilation().softmaxes) {
    sites_->addItem(to_qt(found.source->label()));
  }
  if (sites_->count() > 0) {
    change_site();
    return {};
  }
  if (compilation().session.is_compiled_file()) {
    return tr("A compiled file does not say which commands were a softmax. Open the model that it was made from.");
  }
  return compilation().has_run_all() ? tr("This model has no softmax that runs on the NPU.") : why_unfinished();
}

void SoftmaxView::change_site() {
  const QSignalBlocker quiet(row_);
  row_->setRange(0, static_cast<int>(site().rows() - 1));
  row_->setValue(0);
  input_ = nullptr;
  trace_ = nullptr;
  stage_ = 0;
  needs_trace_ = true;
}

void SoftmaxView::follow() {
  if (const OperationRef& selected = workspace().selection().operation) {
    const std::vector<SoftmaxSite>& sites = compilation().softmaxes;
    const auto found =
        std::ranges::find_first_of(sites, selected->origins, {}, [](const SoftmaxSite& s) { return s.source->id; });
    if (found != sites.end() && &*found != &site()) {
      sites_->setCurrentIndex(static_cast<int>(found - sites.begin()));
      change_site();
    }
  }
  if (traced_inputs_ != workspace().inputs()) {
    input_ = nullptr;
    needs_trace_ = true;
  }
  if (needs_trace_) {
    trace();
  } else if (trace_) {
    show_selected_stage();
  }
}

void SoftmaxView::trace() {
  needs_trace_ = false;
  traced_inputs_ = workspace().inputs();
  if (!input_) {
    show_message(tr("Running the model as far as the softmax…"));
  }
  const auto work = [this, model = shared_compilation(), traced = site(), inputs = workspace().inputs(),
                     known = std::pair(input_, input_source_), row = row_->value()](const Progress&) {
    const std::pair<ArrayRef, QString> input = known.first ? known : input_of(*model, traced, inputs);
    return [this, input, result = std::make_shared<const SoftmaxTrace>(trace_softmax(traced, input.first, row))] {
      std::tie(input_, input_source_) = input;
      show_trace(result);
    };
  };
  workspace().background().start(tracing(), work, [this](const QString& why) {
    needs_trace_ = true;
    show_message(tr("The softmax was not simulated.\n\n%1").arg(why));
  });
}

void SoftmaxView::show_trace(std::shared_ptr<const SoftmaxTrace> trace) {
  trace_ = std::move(trace);
  summary_->setText(tr("%1 of %2 (%3), from %4. This row ends within %5 output steps of float.")
                        .arg(site().rows() == 1 ? tr("1 row") : tr("%1 rows").arg(site().rows()),
                             QString::number(site().row_length()), to_qt(trace_->input.format), input_source_,
                             QString::number(trace_->largest_error, 'f', 2)));
  stages_->set_content({.rows = static_cast<int>(trace_->stages.size()),
                        .columns = 1,
                        .cell = [shown = trace_](int row, int) { return to_qt(shown->stages[row].formula); },
                        .column_title = [](int) { return tr("Stage"); },
                        .row_title = [](int row) { return QString::number(row + 1); },
                        .text_columns = 1});
  stages_->fit_as_list();
  show_message({});
  show_stage(stage_);
  show_selected_stage();
}

void SoftmaxView::show_selected_stage() {
  const OperationRef& selected = workspace().selection().operation;
  // Later passes may replace a stage's operation, but they keep its formula.
  if (selected && std::ranges::count(selected->origins, site().source->id) > 0) {
    const auto found = std::ranges::find(trace_->stages, selected->note, &SoftmaxStage::formula);
    if (found != trace_->stages.end()) {
      show_stage(static_cast<int>(found - trace_->stages.begin()));
    }
  }
}

void SoftmaxView::show_stage(int stage) {
  stage_ = stage;
  stages_->show_row(stage);
  const SoftmaxStage& shown = trace_->stages[stage];
  const bool is_last = &shown == &trace_->stages.back();
  formula_->setText(to_qt(shown.formula));
  std::vector<Line> lines;
  for (const RowValues& input : shown.inputs) {
    add_lines(lines, input, false);
  }
  add_lines(lines, shown.output, true);
  if (is_last) {
    lines.push_back(real_line(tr("in float"), trace_->ideal, false));
  }
  const int rows = static_cast<int>(lines.size());
  numbers_->horizontalHeader()->setDefaultSectionSize(widest_cell(lines, fontMetrics()));
  numbers_->set_content(content_of(std::move(lines), palette()));
  // The header and the scroll bar take about a row each.
  numbers_->setFixedHeight((rows + 2) * numbers_->verticalHeader()->defaultSectionSize() + 4);

  // One number makes no plot, so such a stage shows the last whole row before it.
  const RowValues* plotted = &trace_->input;
  for (const SoftmaxStage& earlier : std::span(trace_->stages).first(stage + 1)) {
    plotted = earlier.output.real.size() == trace_->input.real.size() ? &earlier.output : plotted;
  }
  std::vector<Plot::Curve> curves{{tr("on the NPU"), colours::blue, Plot::Style::stems, {}, plotted->real}};
  if (is_last) {
    curves.push_back({tr("in float"), colours::orange, Plot::Style::rings, {}, trace_->ideal});
  }
  plot_->set_labels(tr("Element of the row"), tr("%1 (real)").arg(to_qt(plotted->name)));
  plot_->set_curves(std::move(curves));
}

}  // namespace npuscope::window
