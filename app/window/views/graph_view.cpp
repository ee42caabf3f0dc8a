#include "window/views/graph_view.h"

#include <QSplitter>
#include <QToolButton>

#include "analysis/provenance.h"
#include "base/text.h"
#include "window/graph/arrange.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr double zoom_step = 1.3;

QString laying_out() { return GraphView::tr("Laying out"); }

std::map<int, Change> changes_of(const std::set<int>& own, Change kind, const std::set<int>& changed) {
  std::map<int, Change> changes;
  for (const int id : own) {
    changes[id] = kind;
  }
  for (const int id : changed) {
    changes[id] = Change::changed;
  }
  return changes;
}

template <class Predicate>
std::optional<std::size_t> first_node(const Canvas& canvas, const Predicate& matches) {
  for (std::size_t node = 0; node < canvas.drawing().nodes.size(); ++node) {
    if (matches(node)) {
      return node;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> node_for(const Canvas& canvas, const Graph& graph, const Selection& selection) {
  const OperationRef operation = selection.operation ? counterpart(graph, *selection.operation) : nullptr;
  return first_node(canvas, [&](std::size_t index) {
    const Drawing::Node& node = canvas.drawing().nodes[index];
    return operation ? node.operation == operation
                     : selection.tensor && node.tensor && node.tensor->id == selection.tensor->id;
  });
}

bool is_changed(const Canvas& canvas, std::size_t node) { return canvas.change_of(node) != Change::none; }

bool mentions(const Drawing::Node& node, const QString& text) {
  const Operation* operation = node.operation.get();
  const TensorRef named = operation != nullptr && !operation->outputs.empty() ? operation->output() : node.tensor;
  return node.title.contains(text, Qt::CaseInsensitive) ||
         (named && to_qt(named->name).contains(text, Qt::CaseInsensitive)) ||
         (operation != nullptr && text == QString("#%1").arg(operation->id));
}

}  // namespace

GraphView::GraphView(Workspace& workspace)
    : View("graph", workspace),
      notice_(plain_label("layout_notice")),
      before_(make_side("before")),
      after_(make_side("after")) {
  content().addLayout(make_controls());
  content().addWidget(notice_);
  auto* sides = new QSplitter;
  sides->setChildrenCollapsible(false);
  for (const auto& [side, other] : {std::pair(before_, after_), std::pair(after_, before_)}) {
    sides->addWidget(side.frame);
    connect(side.canvas, &Canvas::panned, other.canvas, &Canvas::pan_by);
    connect(side.canvas, &Canvas::zoomed, other.canvas, &Canvas::set_zoom);
    connect(side.canvas, &Canvas::node_chosen, this,
            [this, canvas = side.canvas](std::size_t node) { choose(*canvas, node); });
  }
  sides->setSizes({1000, 1000});
  content().addWidget(sides, 1);
  content().addWidget(legend_);
  legend_->set_entries({{colour_of(Change::removed), tr("− removed")},
                        {colour_of(Change::added), tr("+ added")},
                        {colour_of(Change::changed), tr("~ changed")},
                        {colours::purple, tr("on the CPU (dashed)")}});
}

GraphView::Side GraphView::make_side(const char* name) {
  const Side side{new QWidget, plain_label("caption"), new Canvas(name)};
  auto* column = new QVBoxLayout(side.frame);
  column->setContentsMargins({});
  column->setSpacing(2);
  side.caption->setWordWrap(false);
  column->addWidget(side.caption);
  column->addWidget(side.canvas, 1);
  return side;
}

QLayout* GraphView::make_controls() {
  auto* row = new QHBoxLayout;
  row->addWidget(graphs_);
  graphs_->setObjectName("graphs");
  connect(graphs_, &QComboBox::activated, this, [this] {
    drawings_.clear();
    shown_step_.reset();
    follow();
  });
  row->addWidget(search_, 1);
  search_->setObjectName("search");
  search_->setPlaceholderText(tr("Find a name, an operator or #12"));
  connect(search_, &QLineEdit::returnPressed, this, [this] {
    choose_next([&](const Canvas& canvas, std::size_t node) {
      return mentions(canvas.drawing().nodes[node], search_->text());
    });
  });
  const auto add_button = [&](const QString& text, const auto& action) {
    auto* button = new QToolButton;
    button->setText(text);
    connect(button, &QToolButton::clicked, this, action);
    row->addWidget(button);
  };
  add_button(tr("Next change"), [this] { choose_next(is_changed); });
  add_button(tr("Zoom out"), [this] { set_zoom(after_.canvas->zoom() / zoom_step); });
  add_button(tr("Zoom in"), [this] { set_zoom(after_.canvas->zoom() * zoom_step); });
  add_button(tr("100%"), [this] { set_zoom(1); });
  add_button(tr("Fit"), [this] {
    before_.canvas->fit();
    after_.canvas->fit();
    set_zoom(before_.frame->isVisible() ? std::min(before_.canvas->zoom(), after_.canvas->zoom())
                                        : after_.canvas->zoom());
  });
  return row;
}

void GraphView::set_zoom(double zoom) const {
  before_.canvas->set_zoom(zoom);
  after_.canvas->set_zoom(zoom);
}

QString GraphView::load() {
  workspace().background().abandon(laying_out());
  const Operations& imported = compilation().graph(0).operations;
  const OperationRef first = imported.empty() ? nullptr : imported.front();
  if (first && first == first_operation_) {
    // Only the imported graph is the same for every target.
    std::erase_if(drawings_, [](const auto& entry) { return entry.first > 0; });
    if (shown_step_ != 0) {
      shown_step_.reset();
    }
    return {};
  }
  first_operation_ = first;
  drawings_.clear();
  shown_step_.reset();
  graphs_->clear();
  for (const Graph& graph : compilation().stages().front().step.module.graphs) {
    graphs_->addItem(tr("Graph %1: %2").arg(graphs_->count()).arg(to_qt(abbreviated(graph.name, 20))));
  }
  graphs_->setVisible(graphs_->count() > 1);
  set_zoom(1);
  return {};
}

std::size_t GraphView::first_alike(std::size_t stage) const {
  while (stage > 0 && (graph_index() > 0 || compilation().diffs[stage].empty())) {
    --stage;
  }
  return stage;
}

const Graph& GraphView::graph_at(std::size_t stage) const {
  return compilation().stages()[stage].step.module.graphs[graph_index()];
}

void GraphView::follow() {
  const std::size_t step = workspace().step();
  if (shown_step_ == step) {
    show_selection(workspace().selection() != shown_selection_);
    return;
  }
  std::vector<std::size_t> missing{first_alike(step)};
  if (step > 0 && first_alike(step) == step) {
    missing.push_back(first_alike(step - 1));
  }
  std::erase_if(missing, [&](std::size_t stage) { return drawings_.contains(stage); });
  if (missing.empty()) {
    workspace().background().abandon(laying_out());
    show_step();
  } else {
    lay_out(missing);
  }
}

void GraphView::lay_out(const std::vector<std::size_t>& stages) {
  if (drawings_.empty()) {
    show_message(tr("Laying out the graph…"));
  }
  shown_step_.reset();
  const auto work = [this, stages, model = shared_compilation(), index = graph_index(),
                     measure = font()](const Progress& progress) {
    std::map<std::size_t, DrawingRef> made;
    for (const std::size_t stage : stages) {
      Drawing drawing = drawing_of(model->stages()[stage].step.module.graphs[index], measure);
      arrange(drawing, progress);
      made[stage] = std::make_shared<const Drawing>(std::move(drawing));
    }
    return [this, made, model] {
      if (model == workspace().compilation()) {
        drawings_.insert(made.begin(), made.end());
        follow();
      }
    };
  };
  workspace().background().start(laying_out(), work, [this](const QString& why) {
    show_message(tr("The graph was not laid out. %1\nChoose a pass to try again.").arg(why));
  });
}

void GraphView::show_step() {
  const std::size_t step = workspace().step();
  const bool is_compared = step > 0 && first_alike(step) == step;
  const GraphDiff none;
  const GraphDiff& diff = is_compared ? compilation().diffs[step] : none;
  const QString pass = to_qt(compilation().stages()[step].pass);
  const auto size_at = [&](std::size_t stage) {
    return to_qt(count_of(std::ssize(graph_at(stage).operations), "operation"));
  };
  const DrawingRef& after = drawings_.at(first_alike(step));
  const bool is_same_drawing = &after_.canvas->drawing() == after.get();

  after_.canvas->show_drawing(after, changes_of(diff.added, Change::added, diff.changed));
  before_.frame->setVisible(is_compared);
  if (is_compared) {
    before_.canvas->show_drawing(drawings_.at(first_alike(step - 1)),
                                 changes_of(diff.removed, Change::removed, diff.changed));
    before_.caption->setText(tr("Before: %1").arg(size_at(step - 1)));
    after_.caption->setText(tr("After %1: %2").arg(pass, size_at(step)));
  } else if (step == 0) {
    after_.caption->setText(tr("As imported: %1").arg(size_at(step)));
  } else {
    after_.caption->setText(tr("%1 leaves this graph as it is: %2").arg(pass, size_at(step)));
  }
  notice_->setText(tr("%1, so the operations are listed in running order.").arg(after->layout_failure));
  notice_->setVisible(!after->layout_failure.isEmpty());
  shown_step_ = step;
  show_message({});
  show_selection(false);
  if (is_compared || !is_same_drawing || workspace().selection().operation) {
    open_on_change();
  }
}

// On the selection if the pass touched it or touched nothing; otherwise on the first change.
void GraphView::open_on_change() {
  const auto is_selection_changed = [](const Canvas& canvas) {
    return canvas.selected() && is_changed(canvas, *canvas.selected());
  };
  const bool is_compared = !before_.frame->isHidden();
  const bool prefers_selection =
      !is_compared || is_selection_changed(*before_.canvas) || is_selection_changed(*after_.canvas);
  for (Canvas* canvas : {before_.canvas, after_.canvas}) {
    const auto change = first_node(*canvas, [&](std::size_t node) { return is_changed(*canvas, node); });
    if (!canvas->drawing().nodes.empty()) {
      canvas->go_to(prefers_selection && canvas->selected() ? *canvas->selected() : change.value_or(0));
    }
  }
}

void GraphView::show_selection(bool bring_into_view) {
  shown_selection_ = workspace().selection();
  const auto show_in = [&](Canvas& canvas, std::size_t stage) {
    const std::optional<std::size_t> node = node_for(canvas, graph_at(stage), shown_selection_);
    canvas.set_selected(node);
    if (bring_into_view && node && !canvas.is_in_view(*node)) {
      canvas.go_to(*node);
    }
  };
  show_in(*after_.canvas, *shown_step_);
  if (!before_.frame->isHidden()) {
    show_in(*before_.canvas, *shown_step_ - 1);
  }
}

void GraphView::choose(const Canvas& canvas, std::size_t node) {
  // While a layout runs, the canvas still shows an earlier step, perhaps of another compilation.
  if (shown_step_) {
    workspace().select({canvas.drawing().nodes[node].operation, canvas.drawing().nodes[node].tensor});
  }
}

void GraphView::choose_next(const std::function<bool(const Canvas&, std::size_t)>& matches) {
  for (const Side& side : {after_, before_}) {
    const std::size_t count = side.frame->isHidden() ? 0 : side.canvas->drawing().nodes.size();
    const std::size_t start = side.canvas->selected() ? *side.canvas->selected() + 1 : 0;
    for (std::size_t i = 0; i < count; ++i) {
      if (const std::size_t node = (start + i) % count; matches(*side.canvas, node)) {
        choose(*side.canvas, node);
        side.canvas->go_to(node);
        return;
      }
    }
  }
}

}  // namespace npuscope::window
