#include "window/views/graph_view.h"

#include <QEvent>
#include <QShortcut>
#include <future>
#include <set>

#include "base/text.h"
#include "window/graph/diff_list.h"
#include "window/graph/graph_sides.h"
#include "window/widgets/buttons.h"
#include "window/widgets/file_dialogs.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

// Every step of a graph between these sizes is laid out ahead. A smaller one is quick, and a larger one too costly.
constexpr std::size_t fewest_laid_out_ahead = 100;
constexpr std::size_t most_laid_out_ahead = 3000;

QString laying_out() { return GraphView::tr("Laying out"); }
QString listing() { return GraphView::tr("Listing the graph"); }
QString measuring() { return GraphView::tr("Measuring errors"); }

std::vector<Sheet::Key> keys_of(const std::vector<Sheet>& sheets) {
  std::vector<Sheet::Key> keys(sheets.size());
  std::ranges::transform(sheets, keys.begin(), &Sheet::key);
  return keys;
}

bool mentions(const Selection& thing, const QString& text) {
  const auto has = [&](const std::string& own) { return to_qt(printable(own)).contains(text, Qt::CaseInsensitive); };
  const Operation* operation = thing.operation.get();
  if (operation == nullptr) {
    return has(thing.tensor->name);
  }
  return text == QString("#%1").arg(operation->id) || has(operation->op.title()) || has(operation->note) ||
         std::ranges::any_of(operation->outputs, has, &Tensor::name);
}

// In running order; then what the step removed.
std::vector<Selection> things_in(const std::vector<Sheet>& sheets, const GraphDiff& diff) {
  std::vector<Selection> things;
  for (const TensorRef& input : sheets.front().graph->inputs) {
    things.push_back({.tensor = input});
  }
  for (std::size_t side = 0; side < sheets.size(); ++side) {
    for (const OperationRef& operation : sheets[side].graph->operations) {
      if (side == 0 || diff.removed.contains(operation->id)) {
        things.push_back({operation});
      }
    }
  }
  return things;
}

}  // namespace

GraphView::GraphView(Workspace& workspace)
    : View("graph", workspace),
      notice_(plain_label("layout_notice")),
      meaning_(plain_label("overlay_meaning")),
      sides_(new GraphSides),
      text_(new DiffList) {
  content().setSpacing(4);
  content().addLayout(make_search_row());
  content().addLayout(make_display_row());
  auto* failure = new QHBoxLayout;
  failure->addWidget(notice_, 1);
  retry_ = add_button(*failure, "lay_out_again", tr("Try again"), {}, [this] {
    sheets_.clear();
    is_new_step_ = true;
    follow();
  });
  content().addLayout(failure);
  content().addWidget(sides_, 1);
  content().addWidget(text_, 1);
  content().addLayout(make_legends());
  connect(sides_, &GraphSides::node_chosen, this, &GraphView::choose);
  connect(sides_, &GraphSides::fold_toggled, this, &GraphView::toggle_fold);
  connect(text_, &DiffList::operation_chosen, this, [this](const OperationRef& operation) {
    if (!is_text_stale_ && !this->workspace().background().is_running(listing())) {
      this->workspace().select({operation});
    }
  });
}

GraphView::~GraphView() { working_ahead_.request_stop(); }

QLayout* GraphView::make_search_row() {
  auto* row = new QHBoxLayout;
  row->addWidget(graphs_);
  graphs_->setObjectName("graphs");
  connect(graphs_, &QComboBox::activated, this, [this] {
    position_.reset();
    follow();
  });
  row->addWidget(search_, 1);
  search_->setObjectName("search");
  search_->setPlaceholderText(tr("Find a name, an operator or #12"));
  connect(search_, &QLineEdit::textChanged, matches_, &QLabel::clear);
  connect(search_, &QLineEdit::returnPressed, this,
          [this] { choose_next([&](const Selection& thing) { return mentions(thing, search_->text()); }); });
  connect(new QShortcut(QKeySequence::Find, this), &QShortcut::activated, this, [this] {
    search_->setFocus();
    search_->selectAll();
  });
  matches_->setObjectName("matches");
  row->addWidget(matches_);
  next_change_ =
      add_button(*row, "next_changed_node", tr("Next change"), tr("The next operation that this step touched"), [this] {
        const GraphDiff& diff = workspace().scene().diff;
        choose_next([&](const Selection& thing) {
          const int id = thing.operation ? thing.operation->id : -1;
          return diff.added.contains(id) || diff.changed.contains(id) || diff.removed.contains(id);
        });
      });
  next_on_cpu_ =
      add_button(*row, "next_on_cpu", tr("Next on the CPU"), tr("The Inspector says why it is there"), [this] {
        std::set<int> on_cpu;
        for (const OperationRef& operation : compilation().last_graph().operations) {
          if (operation->stays_on_cpu) {
            on_cpu.insert(operation->id);
          }
        }
        choose_next([&](const Selection& thing) { return thing.operation && on_cpu.contains(thing.operation->id); });
      });
  return row;
}

QLayout* GraphView::make_display_row() {
  const auto redraw = [this] {
    are_marks_stale_ = true;
    errors_failure_.clear();
    follow();
  };
  form_->setObjectName("graph_form");
  form_->addItems({tr("Drawing"), tr("Text diff")});
  connect(form_, &QComboBox::activated, this, [this, redraw] {
    is_new_selection_ = true;
    redraw();
  });
  overlay_->setObjectName("overlay");
  overlay_->addItems({tr("Colour by family"), tr("Colour by cycles"), tr("Colour by memory"), tr("Colour by error")});
  connect(overlay_, &QComboBox::activated, this, redraw);
  folds_->setObjectName("fold");
  folds_->setText(tr("Fold"));
  folds_->setToolTip(tr("Draws the operations of one source operator as one box, unless this step changed them"));
  folds_->setChecked(true);
  connect(folds_, &QCheckBox::toggled, this, [this](bool is_on) {
    folding_ = {is_on};
    is_new_step_ = true;
    follow();
  });

  auto* controls = new QHBoxLayout(drawing_controls_);
  controls->setContentsMargins({});
  controls->addWidget(overlay_);
  controls->addWidget(folds_);
  controls->addStretch();
  add_button(*controls, "graph_zoom_out", "−", tr("Zoom out (Ctrl and the wheel, or −)"),
             [this] { sides_->set_zoom(sides_->zoom() / zoom_step); });
  add_button(*controls, "graph_zoom_in", "+", tr("Zoom in (Ctrl and the wheel, or +)"),
             [this] { sides_->set_zoom(sides_->zoom() * zoom_step); });
  add_button(*controls, "graph_actual_size", tr("100%"), tr("Actual size (0)"), [this] { sides_->set_zoom(1); });
  add_button(*controls, "graph_fit", tr("Fit"), tr("Show all of the graph"), [this] { sides_->fit(); });
  add_button(*controls, "save_graph", tr("Save…"), tr("Save all of the graph as SVG or PNG"), [this] { save(); });
  auto* row = new QHBoxLayout;
  row->addWidget(form_);
  row->addWidget(drawing_controls_, 1);
  return row;
}

QLayout* GraphView::make_legends() {
  auto* column = new QVBoxLayout;
  column->setSpacing(0);
  column->addWidget(meaning_);
  column->addWidget(fills_);
  column->addWidget(signs_);
  return column;
}

void GraphView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange && !sheets_.empty() && !shows_text()) {
    show_legends();
  }
  View::changeEvent(event);
}

void GraphView::replace_store() {
  working_ahead_.request_stop();
  working_ahead_ = {};
  const std::size_t size = compilation().last_graph().operations.size();
  const bool works_ahead = size >= fewest_laid_out_ahead && size <= most_laid_out_ahead;
  auto previous = std::exchange(store_, std::make_shared<DrawingStore>(font()));
  // The old drawings are freed there too.
  workspace().background().start_unseen([previous = std::move(previous), store = store_, works_ahead,
                                         model = shared_compilation(), stop = working_ahead_.get_token()] {
    try {
      if (works_ahead) {
        store->make_all(model, {stop});
      }
    } catch (const std::exception&) {
      return;  // Whichever step needs it will say why.
    }
  });
}

QString GraphView::load() {
  for (const QString& activity : {laying_out(), listing(), measuring()}) {
    workspace().background().abandon(activity);
  }
  const Operations& imported = compilation().graph(0).operations;
  const OperationRef first = imported.empty() || compilation().flow ? nullptr : imported.front();
  const bool is_same_model = first && first == first_operation_;
  first_operation_ = first;
  replace_store();
  are_marks_stale_ = is_text_stale_ = true;
  errors_failure_.clear();
  matches_->clear();
  // Only the imported graph is the same for every target.
  if (!is_same_model || sheets_.size() != 1 || sheets_.front().key.stage != 0) {
    sheets_.clear();
    position_.reset();
  }
  if (!is_same_model) {
    drawings_.clear();
    errors_.reset();
    folding_.opened.clear();
    graphs_->clear();
    const std::span<const Stage> stages = compilation().stages();
    for (const Graph& graph : stages.front().step.module.graphs) {
      graphs_->addItem(tr("Graph %1: %2").arg(graphs_->count()).arg(to_qt(abbreviated(graph.name, 20))));
    }
    // A recovered graph holds them all.
    graphs_->setVisible(graphs_->count() > 1 && !compilation().flow);
    sides_->set_zoom(1);
  }
  next_on_cpu_->setVisible(
      std::ranges::any_of(compilation().last_graph().operations,
                          [](const OperationRef& operation) { return operation->stays_on_cpu.has_value(); }));
  return {};
}

std::vector<Sheet> GraphView::wanted_sheets() const {
  return sheets_for(shared_compilation(), workspace().position(), workspace().scene(), graph_index(), folding_);
}

void GraphView::follow() {
  if (position_ != workspace().position()) {
    position_ = workspace().position();
    is_new_step_ = are_marks_stale_ = is_text_stale_ = true;
    matches_->clear();
    // So that each opens again if it changes.
    std::erase_if(folding_.opened, [](const auto& choice) { return !choice.second; });
  }
  if (selection_ != workspace().selection()) {
    selection_ = workspace().selection();
    is_new_selection_ = true;
    open_fold_around(selection_);
  }
  if (inputs_ != workspace().inputs()) {
    inputs_ = workspace().inputs();
    workspace().background().abandon(measuring());
    errors_.reset();
    errors_failure_.clear();
    are_marks_stale_ = true;
  }
  next_change_->setEnabled(graph_index() == 0 && !workspace().scene().diff.empty());
  next_on_cpu_->setEnabled(graph_index() == 0);
  drawing_controls_->setEnabled(!shows_text());
  sides_->setVisible(!shows_text());
  text_->setVisible(shows_text());
  shows_text() ? follow_as_text() : follow_as_drawing();
}

// A fold's last operation stands for all of it, and so leaves it closed.
void GraphView::open_fold_around(const Selection& selection) {
  for (const Sheet& sheet : selection.operation ? wanted_sheets() : std::vector<Sheet>()) {
    for (const auto& [fold, is_open] : sheet.folds) {
      const std::span<const OperationRef> inner = fold.operations(*sheet.graph).first(fold.count - 1);
      if (!is_open && selection.operation != fold.source && std::ranges::count(inner, selection.operation) > 0) {
        folding_.opened[fold.source->id] = true;
      }
    }
  }
}

QString GraphView::step_name() const {
  const Position& position = workspace().position();
  const QString pass = to_qt(compilation().stages()[position.step].pass);
  return position.rewrite ? tr("rewrite %1 of %2").arg(*position.rewrite + 1).arg(pass) : pass;
}

void GraphView::follow_as_text() {
  workspace().background().abandon(laying_out());
  for (QWidget* unused : std::initializer_list<QWidget*>{notice_, retry_, fills_, signs_}) {
    unused->hide();
  }
  if (!std::exchange(is_text_stale_, false)) {
    text_->select_line_of(selection_.operation, std::exchange(is_new_selection_, false));
    meaning_->setText(text_->accessibleDescription());
    meaning_->show();
    show_message({});
    return;
  }
  const Position& position = workspace().position();
  const bool has_plans = graph_index() == 0 && !position.rewrite && position.step > 0;
  const auto work = [this, sheets = wanted_sheets(), name = step_name(),
                     before = has_plans ? compilation().stages()[position.step - 1].step.plan : nullptr,
                     after = has_plans ? workspace().scene().step->plan : nullptr](const Progress&) {
    const auto lines = std::make_shared<std::vector<DiffLine>>(
        listing_diff({*sheets.back().graph, before.get()}, {*sheets.front().graph, after.get()}));
    return [this, lines, name] {
      const auto removed = std::ranges::count(*lines, '-', &DiffLine::sign);
      const auto added = std::ranges::count(*lines, '+', &DiffLine::sign);
      text_->setAccessibleDescription(
          tr("After %1. Lines removed (−): %2. Added (+): %3.").arg(name).arg(removed).arg(added));
      text_->show_lines(std::move(*lines));
      is_new_selection_ = removed + added == 0;
      if (shared_compilation() == workspace().compilation()) {
        follow();
      }
    };
  };
  workspace().background().start(listing(), work, [this](const QString& why) {
    is_text_stale_ = true;
    text_->show_lines({});
    meaning_->setText(tr("The graph was not listed. %1").arg(why));
    meaning_->show();
  });
}

void GraphView::follow_as_drawing() {
  std::vector<Sheet> sheets = wanted_sheets();
  std::vector<DrawingRef> drawings;
  for (const Sheet& sheet : sheets) {
    const auto shown = std::ranges::find(sheets_, sheet.key, &Sheet::key);
    drawings.push_back(shown == sheets_.end() ? store_->find(sheet.key) : drawings_[shown - sheets_.begin()]);
  }
  if (std::ranges::count(drawings, nullptr) > 0) {
    lay_out(sheets);
  } else {
    workspace().background().abandon(laying_out());
    show_sheets(std::move(sheets), std::move(drawings));
  }
}

void GraphView::lay_out(const std::vector<Sheet>& sheets) {
  if (drawings_.empty()) {
    show_message(tr("Laying out the graph…"));
  }
  sheets_.clear();
  if (std::exchange(awaited_, keys_of(sheets)) == keys_of(sheets) &&
      workspace().background().is_running(laying_out())) {
    return;
  }
  const auto work = [this, sheets, store = store_, model = shared_compilation()](const Progress& progress) {
    std::future<DrawingRef> before;
    if (sheets.size() > 1) {
      before = std::async(std::launch::async, [&] { return store->make(sheets.back(), progress); });
    }
    std::vector<DrawingRef> drawings{store->make(sheets.front(), progress)};
    if (before.valid()) {
      drawings.push_back(before.get());
    }
    return [this, sheets, drawings, model] {
      if (model == workspace().compilation()) {
        sheets_ = sheets;
        drawings_ = drawings;
        are_marks_stale_ = true;
        follow();
      }
    };
  };
  workspace().background().start(laying_out(), work, [this](const QString& why) {
    show_message(tr("The graph was not laid out. %1\nChoose a pass to try again.").arg(why));
  });
}

QString GraphView::caption_of(std::size_t side) const {
  const auto count = std::ssize(sheets_[side].graph->operations);
  if (compilation().flow) {
    return tr("Recovered from the commands: %1").arg(to_qt(count_of(count, "layer")));
  }
  const QString size = to_qt(count_of(count, "operation"));
  if (sheets_.size() > 1) {
    return side == 0 ? tr("After %1: %2").arg(step_name(), size) : tr("Before: %1").arg(size);
  }
  return workspace().step() == 0 ? tr("As imported: %1").arg(size)
                                 : tr("%1 leaves this graph as it is: %2").arg(step_name(), size);
}

void GraphView::show_sheets(std::vector<Sheet> sheets, std::vector<DrawingRef> drawings) {
  const std::vector<Picture::Side> shown = sides_->pictured();
  const bool is_redrawn = shown.size() != drawings.size() || shown.back().drawing != drawings.front() ||
                          shown.front().drawing != drawings.back();
  sheets_ = std::move(sheets);
  drawings_ = std::move(drawings);
  if (std::exchange(are_marks_stale_, false) || is_redrawn) {
    show_marks();
  }
  const QString failure = drawings_.front()->layout_failure.isEmpty() ? drawings_.back()->layout_failure
                                                                      : drawings_.front()->layout_failure;
  notice_->setText(tr("%1, so the operations are listed in running order.").arg(failure));
  notice_->setVisible(!failure.isEmpty());
  retry_->setVisible(!failure.isEmpty());
  show_message({});
  sides_->show_selection(selection_, std::exchange(is_new_selection_, false));
  if (std::exchange(is_new_step_, false)) {
    if (is_redrawn || sheets_.size() > 1) {
      sides_->open_on_change();
    }
  } else if (is_redrawn) {
    sides_->go_to_selection();
  }
}

void GraphView::measure_errors() {
  const auto work = [this, model = shared_compilation(), inputs = workspace().inputs()](const Progress& progress) {
    return [this, model, inputs, errors = errors_of(*model, inputs, progress)] {
      if (model == workspace().compilation() && inputs == inputs_) {
        errors_ = errors;
        are_marks_stale_ = true;
        follow();
      }
    };
  };
  workspace().background().start(measuring(), work, [this](const QString& why) {
    errors_failure_ = tr("The error against float was not measured. %1").arg(why);
    meaning_->setText(errors_failure_);
  });
}

std::pair<Overlay, QString> GraphView::ready_overlay() {
  const auto chosen = static_cast<Overlay>(overlay_->currentIndex());
  if (chosen != Overlay::error) {
    workspace().background().abandon(measuring());
  }
  QString why_not = chosen != Overlay::family && graph_index() > 0 ? tr("Only the first graph is measured.")
                                                                   : why_no_overlay(chosen, compilation());
  if (why_not.isEmpty() && chosen == Overlay::error && !errors_) {
    why_not = errors_failure_.isEmpty() ? tr("Running the model in integers and in float…") : errors_failure_;
    if (errors_failure_.isEmpty() && !workspace().background().is_running(measuring())) {
      measure_errors();
    }
  }
  return why_not.isEmpty() ? std::pair(chosen, meaning_of(chosen, compilation())) : std::pair(Overlay::family, why_not);
}

void GraphView::show_marks() {
  const auto [overlay, meaning] = ready_overlay();
  const GraphDiff* diff = sheets_.size() > 1 ? &workspace().scene().diff : nullptr;
  std::vector<Picture::Side> sides;
  std::vector<std::shared_ptr<const Graph>> graphs;
  double largest = 0;
  for (std::size_t side = 0; side < sheets_.size(); ++side) {
    graphs.push_back(sheets_[side].graph);
    sides.push_back({caption_of(side), drawings_[side],
                     marks_for(*drawings_[side], *graphs.back(), shared_compilation(), diff, overlay,
                               errors_.value_or(TensorErrors()))});
    largest = std::max(largest, sides.back().marks.largest_figure);
  }
  for (Picture::Side& side : sides) {
    side.marks.largest_figure = largest;
  }
  sides_->show_sides(sides, std::move(graphs));
  meaning_->setText(meaning);
  meaning_->setVisible(!meaning.isEmpty());
  show_legends();
}

void GraphView::show_legends() {
  const std::vector<Picture::Side> sides = sides_->pictured();
  if (sides.empty()) {
    return;
  }
  const Marks& marks = sides.back().marks;
  const std::vector<Legend::Entry> signs = signs_in(marks);
  fills_->set_entries(legend_for(marks, palette()));
  fills_->show();
  signs_->set_entries(signs);
  signs_->setVisible(!signs.empty());
}

void GraphView::choose(const Drawing::Node& node) {
  // While a layout runs, the canvas still shows an earlier step, perhaps of another compilation.
  if (!sheets_.empty()) {
    // The source of a compiled file's layers is another model, which the other views do not show.
    const bool is_source = !node.folded.empty() && !compilation().flow;
    workspace().select({is_source ? node.source : node.operation, node.tensor});
  }
}

void GraphView::toggle_fold(const Drawing::Node& node) {
  if (sheets_.empty()) {
    return;
  }
  folding_.opened[node.source->id] = !node.folded.empty();
  // The view keeps to the selection, so that moves to the fold first.
  selection_ = {compilation().flow ? node.operations().front() : node.source};
  workspace().select(selection_);
  follow();
}

void GraphView::choose_next(const std::function<bool(const Selection&)>& matches) {
  std::vector<Selection> things = things_in(wanted_sheets(), workspace().scene().diff);
  std::erase_if(things, [&](const Selection& thing) { return !matches(thing); });
  if (things.empty()) {
    matches_->setText(tr("Not found"));
    return;
  }
  const auto current = std::ranges::find_if(things, [&](const Selection& thing) {
    return thing.operation ? selection_.operation && thing.operation->id == selection_.operation->id
                           : thing.tensor == selection_.tensor;
  });
  const std::size_t next = current == things.end() ? 0 : (current - things.begin() + 1) % things.size();
  matches_->setText(tr("%1 of %2").arg(next + 1).arg(things.size()));
  // Even a fold's last operation has to be seen, if it is what was asked for.
  for (const Sheet& sheet : wanted_sheets()) {
    for (const auto& [fold, is_open] : sheet.folds) {
      if (!is_open && std::ranges::count(fold.operations(*sheet.graph), things[next].operation) > 0) {
        folding_.opened[fold.source->id] = true;
      }
    }
  }
  workspace().select(things[next]);
  is_new_selection_ = true;
  follow();
}

void GraphView::save() {
  const std::vector<Picture::Side> sides = sides_->pictured();
  Picture picture{sides, legend_for(sides.back().marks, palette()), meaning_->text(), palette(), font()};
  std::ranges::copy(signs_in(sides.back().marks), std::back_inserter(picture.legend));
  ask_and_save(*this, workspace(), tr("Save the Graph"), {tr("Drawings (*.svg)"), tr("Images (*.png)")},
               workspace().name_with("-graph.svg"),
               [picture](const QString& suffix) { return [picture, suffix] { return picture.rendered(suffix); }; });
}

}  // namespace npuscope::window
