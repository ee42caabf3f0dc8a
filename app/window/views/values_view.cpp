#include "window/views/values_view.h"

#include <QComboBox>
#include <QEvent>
#include <QHeaderView>
#include <QListView>
#include <QSignalBlocker>
#include <QSplitter>
#include <QTabWidget>
#include <algorithm>

#include "analysis/provenance.h"
#include "analysis/real_values.h"
#include "analysis/runnable.h"
#include "window/views/values/charts.h"
#include "window/views/values/figure.h"
#include "window/views/values/input_bar.h"
#include "window/views/values/tensor_list.h"
#include "window/views/values/trace_pane.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

using values::Quantity;
using values::Sheet;

constexpr std::size_t runs_kept = 6;

QString simulating() { return ValuesView::tr("Simulating"); }
QString comparing() { return ValuesView::tr("Comparing values"); }

bool is_difference(Quantity quantity) {
  return quantity == Quantity::from_previous || quantity == Quantity::from_float;
}

std::optional<Position> position_before(const Position& position) {
  if (position.rewrite.value_or(0) > 0) {
    return Position{position.step, position.rewrite.value_or(0) - 1};
  }
  return position.step == 0 ? std::nullopt : std::optional(Position{position.step - 1});
}

QString why_missing(const Compilation& compilation, const Position& position, const Sheet& sheet, Quantity quantity) {
  if (quantity == Quantity::real) {
    return ValuesView::tr("This tensor has no scale.");
  }
  const bool is_previous = quantity == Quantity::from_previous;
  if (is_previous && !position_before(position)) {
    return ValuesView::tr("There is no previous step.");
  }
  if (!is_previous && compilation.flow && !compilation.source) {
    return ValuesView::tr("A compiled file has float values only once you give its source.");
  }
  const values::RunRef& run = is_previous ? sheet.request.previous : sheet.request.in_float;
  if (!run) {
    return ValuesView::tr("That simulation has not finished.");
  }
  if (!run->failure.isEmpty()) {
    return run->failure;
  }
  return is_previous ? ValuesView::tr("This tensor is new at this step.")
                     : ValuesView::tr("The source computes no real values that match this tensor.");
}

}  // namespace

ValuesView::ValuesView(Workspace& workspace)
    : View("values", workspace),
      input_bar_(new values::InputBar(workspace)),
      tensors_(new values::TensorList(this)),
      choice_(new QComboBox),
      quantity_(new QComboBox),
      summary_(plain_label("values_summary")),
      splitter_(new QSplitter(Qt::Vertical)),
      pictures_(new QTabWidget),
      grid_(new Grid("elements")),
      heat_map_(new values::HeatMap),
      plane_(new QSpinBox),
      histogram_(new values::HistogramChart),
      trace_(new values::TracePane) {
  choice_->setObjectName("tensor_choice");
  choice_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice_->setModel(tensors_);
  choice_->setMaxVisibleItems(20);
  qobject_cast<QListView*>(choice_->view())->setUniformItemSizes(true);
  quantity_->setObjectName("values_quantity");
  quantity_->addItems({tr("Stored value"), tr("Real value"), tr("Difference from the previous step"), tr("Float value"),
                       tr("Difference from float")});
  pictures_->setObjectName("values_pictures");
  plane_->setObjectName("values_channel");
  plane_->setPrefix(tr("Channel "));
  plane_->setToolTip(tr("The index on the last axis. Those of later batches follow."));
  grid_->setSelectionMode(QAbstractItemView::SingleSelection);
  arrange();
  connect_controls();
}

void ValuesView::arrange() {
  auto* row = new QHBoxLayout;
  row->addWidget(choice_, 1);
  row->addWidget(quantity_);
  pictures_->setDocumentMode(true);
  pictures_->addTab(grid_, tr("Grid"));
  pictures_->addTab(heat_map_, tr("Heat Map"));
  pictures_->addTab(histogram_, tr("Histogram"));
  pictures_->setCornerWidget(plane_);
  splitter_->addWidget(pictures_);
  splitter_->addWidget(trace_);
  splitter_->setChildrenCollapsible(false);
  splitter_->setStretchFactor(0, 1);
  content().setSpacing(4);
  content().addWidget(input_bar_);
  content().addLayout(row);
  content().addWidget(summary_);
  content().addWidget(splitter_, 1);
}

void ValuesView::connect_controls() {
  connect(choice_, &QComboBox::activated, this, [this](int row) { choose_tensor(TensorRef(tensors_->tensor(row))); });
  connect(quantity_, &QComboBox::activated, this, &ValuesView::draw);
  connect(pictures_, &QTabWidget::currentChanged, this, &ValuesView::draw_heat_map);
  connect(plane_, &QSpinBox::valueChanged, this, &ValuesView::draw_heat_map);
  connect(grid_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& cells) {
    if (sheet_ && !cells.empty()) {
      choose_element(cells.front().top() * values::columns_of(sheet_->type.shape) + cells.front().left());
    }
  });
  heat_map_->on_click = [this](std::int64_t index) { choose_element(index); };
  trace_->on_follow = [this](const TensorRef& tensor, std::int64_t index) {
    const OperationRef producer = values::producer_of(*listed_graph_, tensor);
    workspace().select({producer ? producer : values::producer_of(*listed_graph_, tensor_), tensor});
    element_ = index;
  };
  input_bar_->on_reset = [this] {
    first_frame_ = inputs_.frame;
    forget_runs();
    advance();
  };
}

void ValuesView::changeEvent(QEvent* event) {
  View::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) {
    draw();
  }
}

QString ValuesView::load() {
  forget_runs();
  listed_graph_ = nullptr;
  tensor_ = nullptr;
  has_state_ = has_state(compilation().stages().front().step.module.main());
  return {};
}

void ValuesView::forget_runs() {
  workspace().background().abandon(simulating());
  runs_.clear();
  show_nothing({});
}

void ValuesView::follow() {
  if (const Inputs& inputs = workspace().inputs(); inputs != inputs_) {
    if (inputs.frame < first_frame_ || inputs.given != inputs_.given || inputs.seed != inputs_.seed) {
      first_frame_ = 0;
    }
    inputs_ = inputs;
    forget_runs();
  }
  input_bar_->follow(has_state_);

  const Selection& selection = workspace().selection();
  const std::shared_ptr<const Graph>& graph = workspace().scene().after;
  const OperationRef operation = selection.operation ? counterpart(*graph, *selection.operation) : nullptr;
  if (graph != listed_graph_ || operation != listed_operation_) {
    listed_graph_ = graph;
    listed_operation_ = operation;
    tensors_->offer(*graph, operation);
  }
  if (choice_->count() == 0) {
    show_message(tr("The model has no tensors of numbers."));
    return;
  }
  const int row = selection.tensor ? std::max(tensors_->row_of(*selection.tensor), 0) : 0;
  const TensorRef& tensor = tensors_->tensor(row);
  if (!tensor_ || tensor->size() != tensor_->size()) {
    element_ = -1;
  }
  choice_->setCurrentIndex(row);
  tensor_ = tensor;
  show_message({});
  advance();
}

void ValuesView::choose_tensor(const TensorRef& tensor) {
  const bool stays = listed_operation_ && std::ranges::count(listed_operation_->inputs, tensor) > 0;
  workspace().select({stays ? listed_operation_ : values::producer_of(*listed_graph_, tensor), tensor});
  advance();
}

void ValuesView::choose_element(std::int64_t index) {
  if (index != element_) {
    element_ = index;
    draw_element();
  }
}

values::RunRef ValuesView::known_run(const RunKey& key) {
  const auto found = std::ranges::find_if(runs_, [&](const auto& entry) { return entry.first == key; });
  if (found == runs_.end()) {
    return nullptr;
  }
  std::rotate(found, found + 1, runs_.end());
  return runs_.back().second;
}

void ValuesView::advance() {
  const Position& position = workspace().position();
  const RunKey before = position_before(position);
  const values::SheetRequest request{tensor_, known_run(position), before ? known_run(before) : nullptr,
                                     known_run(std::nullopt)};
  if (!request.current) {
    show_nothing(tr("Simulating…"));
    simulate(position);
    return;
  }
  if (!requested_ || *requested_ != request || (!sheet_ && !workspace().background().is_running(comparing()))) {
    prepare(request);
  }
  if (before && !request.previous) {
    simulate(before);
  } else if (!request.in_float && (!compilation().flow || compilation().source)) {
    simulate(std::nullopt);
  }
}

void ValuesView::simulate(const RunKey& key) {
  if (workspace().background().is_running(simulating()) && running_ == key) {
    return;
  }
  running_ = key;
  const auto work = [this, key, model = shared_compilation(), inputs = inputs_,
                     first = static_cast<std::ptrdiff_t>(first_frame_)](const Progress& progress) {
    Frames frames = inputs.frames_for(model->graph(0));
    frames.erase(frames.begin(), frames.begin() + first);
    return [this, key, run = values::run_at(model, key, frames, progress)] {
      runs_.emplace_back(key, run);
      if (runs_.size() > runs_kept) {
        runs_.erase(runs_.begin());
      }
      // A hidden view has not followed the workspace, and goes on once it is shown.
      if (isVisible()) {
        advance();
      }
    };
  };
  workspace().background().start(simulating(), work, [this](const QString& why) {
    if (!requested_) {
      show_nothing(tr("There are no values to show. %1 Choose a tensor to try again.").arg(why));
    }
  });
}

void ValuesView::prepare(const values::SheetRequest& request) {
  requested_ = std::make_shared<const values::SheetRequest>(request);
  const auto work = [this, request, model = shared_compilation()](const Progress&) {
    return [this, sheet = values::sheet_of(*model, request)] {
      sheet_ = sheet;
      draw();
    };
  };
  workspace().background().start(
      comparing(), work, [this](const QString& why) { show_nothing(tr("There are no values to show: %1").arg(why)); });
}

void ValuesView::show_nothing(const QString& why) {
  workspace().background().abandon(comparing());
  requested_ = nullptr;
  sheet_ = nullptr;
  draw();
  summary_->setText(why);
}

QString ValuesView::summary() const {
  QString text = tr("A constant.");
  if (!sheet_->request.tensor->constant) {
    const QString pass = to_qt(compilation().stages()[workspace().step()].pass);
    text = compilation().flow ? tr("From %1").arg(inputs_.description)
                              : (workspace().position().rewrite ? tr("During %1, from %2") : tr("After %1, from %2"))
                                    .arg(pass, inputs_.description);
    if (has_state_ || inputs_.frame > 0) {
      text += tr(", frame %1").arg(inputs_.frame);
    }
    if (has_state_) {
      text += inputs_.frame == first_frame_ ? tr(" with a fresh state")
                                            : tr(" with state since frame %1").arg(first_frame_);
    }
    text += ".";
  }
  text += to_qt(" " + values::range_text(*sheet_) + values::differences_text(*sheet_) + " " +
                sheet_->request.current->values.remark);
  const auto quantity = static_cast<Quantity>(quantity_->currentIndex());
  if (sheet_->series(quantity) == nullptr) {
    text = text.trimmed() + "\n" + why_missing(compilation(), workspace().position(), *sheet_, quantity) +
           tr(" Stored values are shown instead.");
  } else if (quantity >= Quantity::in_float) {
    text = text.trimmed() + " " + to_qt(sheet_->request.in_float->values.remark);
  }
  return text.trimmed();
}

values::Quantity ValuesView::shown_quantity() const {
  const auto wanted = static_cast<Quantity>(quantity_->currentIndex());
  return sheet_->series(wanted) == nullptr ? Quantity::stored : wanted;
}

void ValuesView::draw() {
  if (!sheet_) {
    grid_->set_content({});
    histogram_->show_histogram({}, {});
    draw_element();
    return;
  }
  // Work may finish while the view is hidden and the workspace has moved on.
  if (shared_compilation() != workspace().compilation()) {
    return;
  }
  summary_->setText(summary());
  const Quantity quantity = shown_quantity();
  const TensorType& type = sheet_->type;
  const bool is_whole =
      is_integer(type.element) && (quantity == Quantity::stored || quantity == Quantity::from_previous);
  const char* widest = is_whole && size_of(type.element) <= 2 ? "-00000" : "-00000000000";
  grid_->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance(widest) + 8);
  grid_->set_content(values::grid_of({sheet_, sheet_->series(quantity)}, type.shape, is_whole ? 16 : 5,
                                     is_difference(quantity), palette().base().color()));
  histogram_->show_histogram(sheet_->histograms.at(static_cast<std::size_t>(quantity)),
                             quantity_->itemText(static_cast<int>(quantity)) +
                                 (is_difference(quantity) && has_scale(type) ? tr(" (steps)") : ""));
  draw_element();
}

void ValuesView::draw_heat_map() {
  const Planes planes = sheet_ ? Planes::of(sheet_->type.shape) : Planes{};
  plane_->setVisible(planes.count > 1 && pictures_->currentWidget() == heat_map_);
  if (!sheet_) {
    heat_map_->show_plane(nullptr, planes, 0, false);
    return;
  }
  const QSignalBlocker quiet(plane_);
  plane_->setMaximum(static_cast<int>(std::max<std::int64_t>(planes.count - 1, 0)));
  heat_map_->show_plane({sheet_, sheet_->series(shown_quantity())}, planes, plane_->value(),
                        is_difference(shown_quantity()));
}

void ValuesView::draw_element() {
  const std::int64_t index = sheet_ && element_ < std::ssize(sheet_->values.stored.values) ? element_ : -1;
  const bool had_steps = trace_->has_steps();
  trace_->show_element(sheet_.get(), index);
  if (trace_->has_steps() != had_steps) {
    const int wanted = had_steps ? 0 : std::min(15 * fontMetrics().lineSpacing(), splitter_->height() * 11 / 20);
    splitter_->setSizes({splitter_->height() - wanted, std::max(wanted, 1)});
  }
  heat_map_->mark(index);
  draw_heat_map();
  if (index >= 0) {
    const std::int64_t columns = values::columns_of(sheet_->type.shape);
    grid_->setCurrentIndex(grid_->model()->index(static_cast<int>(index / columns), static_cast<int>(index % columns)));
    grid_->scrollTo(grid_->currentIndex());
    plane_->setValue(static_cast<int>(Planes::of(sheet_->type.shape).plane_of(index)));
  }
}

}  // namespace npuscope::window
