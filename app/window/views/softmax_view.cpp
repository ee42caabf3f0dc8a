#include "window/views/softmax_view.h"

#include <QEvent>
#include <QHeaderView>
#include <QLineEdit>
#include <QSplitter>
#include <algorithm>

#include "analysis/softmax_errors.h"
#include "analysis/watch_tensors.h"
#include "base/error.h"
#include "base/text.h"
#include "simulate/simulator.h"
#include "window/views/bench_forms.h"
#include "window/views/softmax_figure.h"
#include "window/widgets/grid.h"
#include "window/widgets/plain_text.h"
#include "window/widgets/plot.h"

namespace npuscope::window {

struct SoftmaxView::Sites {
  std::optional<Session> session;  // the model, or a compiled file's source
  std::vector<SoftmaxSite> list;
  QString remark;
};

struct SoftmaxView::Traced {
  SoftmaxTrace trace;
  QString summary;
  SoftmaxErrors errors = softmax_errors(trace);
};

namespace {

QString tracing() { return SoftmaxView::tr("Simulating the softmax"); }
QString lowering() { return SoftmaxView::tr("Lowering the source's softmax"); }

// The softmax's input, and where it is from.
std::pair<ArrayRef, QString> input_of(const Session& session, const SoftmaxSite& site, const Inputs& inputs,
                                      const Progress& progress) {
  try {
    const Module& module = site.module_in(session.stages());
    return {value_in_last_frame(module, site.source->input(), inputs.frames_for(module.main()), progress),
            inputs.description +
                (inputs.frame > 0 ? SoftmaxView::tr(", after %1 earlier frames").arg(inputs.frame) : QString())};
  } catch (const Unsupported&) {
    return {random_values({site.source->input()}, 1).front(),
            SoftmaxView::tr("seeded values, not the model's: an operator before it cannot be simulated")};
  }
}

// They are inputs of the model.
std::vector<ArrayRef> open_values(const Session& session, const SoftmaxSite& site, const Inputs& inputs) {
  const Tensors open = open_operands(site);
  if (open.empty()) {
    return {};
  }
  const Graph& graph = site.module_in(session.stages()).main();
  require(!inputs.given.empty(),
          "the file leaves {} of its tables and constants undefined, so load the model's inputs in the Values tab",
          open.size());
  const Frame frame = inputs.values_for(graph);
  std::vector<ArrayRef> values;
  values.reserve(open.size());
  for (const TensorRef& tensor : open) {
    values.push_back(frame.at(std::ranges::find(graph.inputs, tensor) - graph.inputs.begin()));
  }
  return values;
}

// The operation of the model that `operation` comes from, if that is the softmax or one of its stages.
const Operation* origin_in(const SoftmaxSite& site, const Operation& operation) {
  const Operations sources = site.came_lowered() ? site.lowered : Operations{site.source};
  const auto found = std::ranges::find_first_of(sources, operation.origins, {}, &Operation::id);
  return found == sources.end() ? nullptr : found->get();
}

QString error_text(double error) { return error == 0 ? "0" : QString::number(error, 'e', 1); }

}  // namespace

SoftmaxView::SoftmaxView(Workspace& workspace)
    : View("softmax", workspace),
      choice_(new QComboBox),
      row_label_(new QLabel(tr("Row:"))),
      row_(new QSpinBox),
      form_(new SoftmaxBenchForm([this] { trace(); })),
      typing_(new QWidget),
      typed_(new QLineEdit("1, 2.5, -3, 0.4, 2")),
      typed_as_(new QComboBox),
      summary_(plain_label("softmax_summary")),
      halves_(new QSplitter),
      stages_(new Grid("stages")),
      formula_(plain_label("formula")),
      stage_error_(plain_label("stage_error")),
      numbers_(new Grid("numbers")),
      plot_(new Plot("row_plot")) {
  lay_out();
  connect(choice_, &QComboBox::activated, this, [this] {
    if (site() == nullptr) {
      start_typing();
    }
    change_site();
    if (site() != nullptr && !compilation().flow) {
      this->workspace().select({site()->source});
    }
    if (needs_trace_) {
      trace();
    }
  });
  connect(row_, &QSpinBox::valueChanged, this, &SoftmaxView::trace);
  connect(typed_, &QLineEdit::textEdited, this, &SoftmaxView::trace);
  connect(typed_as_, &QComboBox::activated, this, &SoftmaxView::trace);
  stages_->on_row_chosen([this](int stage) {
    if (traced_) {
      show_stage(stage);
      if (site() != nullptr && !compilation().flow) {
        this->workspace().select({traced_->trace.stages[stage].operation});
      }
    }
  });
  take_sites(std::make_shared<const Sites>(Sites{.remark = tr("No model is open.")}));
  show_message({});
}

void SoftmaxView::lay_out() {
  choice_->setObjectName("softmax_choice");
  choice_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  row_->setObjectName("row");
  row_->setKeyboardTracking(false);
  auto* controls = new QHBoxLayout;
  controls->addWidget(choice_, 1);
  controls->addWidget(row_label_);
  controls->addWidget(row_);
  controls->addWidget(typing_, 4);

  typed_->setObjectName("typed_row");
  typed_->setMaxLength(1 << 20);
  typed_as_->setObjectName("typed_as");
  typed_as_->addItems({tr("real values"), tr("stored integers")});
  auto* typing = new QHBoxLayout(typing_);
  typing->setContentsMargins({});
  typing->addWidget(typed_, 1);
  typing->addWidget(typed_as_);

  auto* details = new QWidget;
  auto* column = new QVBoxLayout(details);
  column->setContentsMargins({});
  column->setSpacing(4);
  column->addWidget(formula_);
  column->addWidget(stage_error_);
  column->addWidget(numbers_);
  column->addWidget(plot_, 1);
  halves_->addWidget(stages_);
  halves_->addWidget(details);
  halves_->setSizes({900, 1100});
  content().setSpacing(4);
  content().addLayout(controls);
  content().addWidget(form_);
  content().addWidget(summary_);
  content().addWidget(halves_, 1);
  content().addStretch();

  QFont bold = font();
  bold.setBold(true);
  formula_->setFont(bold);
  plot_->use_whole_x_ticks();
  // A formula takes as many lines as it needs.
  stages_->setWordWrap(true);
  stages_->setTextElideMode(Qt::ElideNone);
  stages_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  connect(stages_->horizontalHeader(), &QHeaderView::sectionResized, stages_, &QTableView::resizeRowsToContents,
          Qt::QueuedConnection);
}

void SoftmaxView::showEvent(QShowEvent* event) {
  View::showEvent(event);
  if (!workspace().compilation() && needs_trace_) {
    trace();
  }
}

void SoftmaxView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange && traced_) {
    show_stage(stage_);
  }
  View::changeEvent(event);
}

QString SoftmaxView::load() {
  workspace().background().abandon(tracing());
  workspace().background().abandon(lowering());
  followed_ = {};
  const Compilation& model = compilation();
  Sites sites{model.session, model.softmaxes};
  if (model.flow) {
    sites.remark = tr("A compiled file does not say which commands are a softmax: give its source in the Compare tab.");
  } else if (sites.list.empty()) {
    sites.remark =
        model.has_run_all() ? tr("This model has no softmax that runs on the NPU.") : why_unfinished().simplified();
  }
  take_sites(model.source ? nullptr : std::make_shared<const Sites>(std::move(sites)));
  return {};
}

void SoftmaxView::lower_source() {
  const auto work = [this, source = compilation().source.value()](const Progress& progress) {
    Session session = source;
    session.run_through("lower-softmax", progress);
    Sites sites{session, find_softmaxes(session.stages())};
    sites.remark = sites.list.empty() ? tr("The source has no softmax that runs on the NPU.")
                                      : tr("These are npuscope's stages for the source; the file's own may differ.");
    return [this, found = std::make_shared<const Sites>(std::move(sites))] {
      take_sites(found);
      trace();
    };
  };
  show_failure(lowering() + "…");
  workspace().background().start(lowering(), work, [this](const QString& why) {
    take_sites(std::make_shared<const Sites>(Sites{.remark = tr("The source was not lowered. %1").arg(why)}));
    trace();
  });
}

void SoftmaxView::take_sites(std::shared_ptr<const Sites> sites) {
  sites_ = std::move(sites);
  choice_->clear();
  for (const SoftmaxSite& found : sites_ ? std::span(sites_->list) : std::span<const SoftmaxSite>()) {
    choice_->addItem(to_qt(found.source->label()));
  }
  choice_->addItem(tr("Type a row"));
  change_site();
}

const SoftmaxSite* SoftmaxView::site() const {
  const int index = choice_->currentIndex();
  return sites_ && index >= 0 && index < std::ssize(sites_->list) ? &sites_->list[index] : nullptr;
}

// The user goes on from the row of the model that is on show.
void SoftmaxView::start_typing() {
  if (!traced_ || !input_ || !sites_ || !traced_->trace.has_input_scale) {
    return;
  }
  const OperationRef& first_stage = traced_->trace.stages.front().operation;
  for (const SoftmaxSite& shown : sites_->list) {
    if (std::ranges::count(shown.lowered, first_stage) > 0) {
      form_->set_bench(SoftmaxBench::like(*shown.source));
    }
  }
  QStringList values;
  for (const double value : traced_->trace.input.real) {
    values << QString::number(value, 'g', form_->bench().input_type == DataType::i16 ? 6 : 4);
  }
  typed_as_->setCurrentIndex(0);
  typed_->setText(values.join(", "));
  typed_->setCursorPosition(0);
}

void SoftmaxView::change_site() {
  const bool is_typed = site() == nullptr;
  const QSignalBlocker quiet(row_);
  row_->setRange(0, is_typed ? 0 : static_cast<int>(site()->rows() - 1));
  row_->setValue(0);
  row_->setVisible(!is_typed);
  row_label_->setVisible(!is_typed);
  form_->setVisible(is_typed);
  typing_->setVisible(is_typed);
  input_ = nullptr;
  traced_ = nullptr;
  stage_ = 0;
  needs_trace_ = true;
}

void SoftmaxView::follow() {
  if (!sites_) {
    if (!workspace().background().is_running(lowering())) {
      lower_source();
    }
    return;
  }
  const Selection before = std::exchange(followed_, workspace().selection());
  const bool has_moved = before != followed_ && followed_.operation && !compilation().flow;
  if (has_moved) {
    const auto found = std::ranges::find_if(
        sites_->list, [&](const SoftmaxSite& one) { return origin_in(one, *followed_.operation) != nullptr; });
    if (found != sites_->list.end() && &*found != site()) {
      choice_->setCurrentIndex(static_cast<int>(found - sites_->list.begin()));
      change_site();
    }
  }
  if (site() != nullptr && traced_inputs_ != workspace().inputs()) {
    input_ = nullptr;
    needs_trace_ = true;
  }
  if (needs_trace_ || (!traced_ && !workspace().background().is_running(tracing()))) {
    trace();
  } else if (traced_ && has_moved) {
    show_selected_stage();
  }
}

void SoftmaxView::trace() {
  needs_trace_ = false;
  traced_inputs_ = workspace().inputs();
  const QString remark = sites_ && !sites_->remark.isEmpty() ? sites_->remark + " " : QString();
  const auto failed = [this, remark](const QString& why) {
    needs_trace_ = true;
    show_failure(remark + tr("The softmax was not simulated: %1").arg(why));
  };
  if (site() == nullptr) {
    const auto work = [this, remark, bench = form_->bench(), text = typed_->text().toStdString(),
                       is_stored = typed_as_->currentIndex() == 1](const Progress&) {
      const TypedRow row = read_row(text, bench, is_stored);
      const SoftmaxSite lowered = lower_on_bench(bench, row.values->size());
      Traced traced{trace_softmax(lowered, row.values, 0)};
      traced.summary = remark + softmax_summary(lowered, traced.trace, tr("what you typed"));
      if (row.clipped > 0) {
        traced.summary += tr(" %1 did not fit the type, and saturated.").arg(to_qt(count_of(row.clipped, "value")));
      }
      return [this, result = std::make_shared<const Traced>(std::move(traced))] { show_trace(result); };
    };
    workspace().background().start(tracing(), work, failed);
    return;
  }
  if (!input_) {
    show_failure(tr("Running the model as far as the softmax…"));
  }
  const auto work = [this, remark, sites = sites_, lowered = *site(), inputs = workspace().inputs(),
                     known = std::pair(input_, input_source_), row = row_->value()](const Progress& progress) {
    const std::vector<ArrayRef> given = open_values(sites->session.value(), lowered, inputs);
    const std::pair<ArrayRef, QString> input =
        known.first ? known : input_of(sites->session.value(), lowered, inputs, progress);
    Traced traced{trace_softmax(lowered, input.first, row, given)};
    traced.summary = remark + softmax_summary(lowered, traced.trace, input.second);
    return [this, input, result = std::make_shared<const Traced>(std::move(traced))] {
      const bool is_first = !input_;
      std::tie(input_, input_source_) = input;
      show_trace(result);
      if (is_first) {
        show_selected_stage();
      }
    };
  };
  workspace().background().start(tracing(), work, failed);
}

// The controls stay, so that the user can mend what is wrong.
void SoftmaxView::show_failure(const QString& why) {
  traced_ = nullptr;
  summary_->setText(why);
  halves_->hide();
}

void SoftmaxView::show_trace(std::shared_ptr<const Traced> traced) {
  traced_ = std::move(traced);
  summary_->setText(traced_->summary);
  const int count = static_cast<int>(traced_->trace.stages.size());
  stages_->set_content({.rows = count,
                        .columns = 2,
                        .cell =
                            [shown = traced_](int row, int column) {
                              return column == 0 ? to_qt(shown->trace.stages[row].formula)
                                                 : error_text(shown->errors.stages[row].largest);
                            },
                        .column_title = [](int column) { return column == 0 ? tr("Stage") : tr("Error"); },
                        .row_title = [](int row) { return QString::number(row + 1); },
                        .text_columns = 1});
  stages_->fit_as_list();
  halves_->show();
  stages_->resizeRowsToContents();
  show_stage(std::min(stage_, count - 1));
}

void SoftmaxView::show_selected_stage() {
  const OperationRef& selected = workspace().selection().operation;
  const Operation* origin = selected && site() != nullptr ? origin_in(*site(), *selected) : nullptr;
  if (origin == nullptr) {
    return;
  }
  const std::vector<SoftmaxStage>& stages = traced_->trace.stages;
  // Later passes may replace a stage's operation, but they keep its formula.
  const auto found = std::ranges::find_if(stages, [&](const SoftmaxStage& stage) {
    return site()->came_lowered() ? stage.operation.get() == origin : stage.formula == selected->note;
  });
  if (found != stages.end()) {
    show_stage(static_cast<int>(found - stages.begin()));
  }
}

void SoftmaxView::show_stage(int stage) {
  stage_ = stage;
  stages_->show_row(stage);
  StageFigure figure = stage_figure(traced_->trace, traced_->errors, stage, palette());
  formula_->setText(to_qt(traced_->trace.stages[stage].formula));
  stage_error_->setText(figure.error);
  const int rows = figure.numbers.rows;
  numbers_->horizontalHeader()->setDefaultSectionSize((figure.longest_number + 1) *
                                                      fontMetrics().horizontalAdvance('0'));
  numbers_->set_content(std::move(figure.numbers));
  // The header and the scroll bar take about a row each.
  numbers_->setFixedHeight((rows + 2) * numbers_->verticalHeader()->defaultSectionSize());
  plot_->set_labels(figure.x_title, figure.y_title);
  plot_->set_curves(std::move(figure.curves));
}

}  // namespace npuscope::window
