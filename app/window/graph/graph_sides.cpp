#include "window/graph/graph_sides.h"

#include <QBoxLayout>

#include "analysis/provenance.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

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
  const std::vector<Drawing::Node>& nodes = canvas.drawing().nodes;
  if (!selection.operation) {
    return first_node(canvas, [&](std::size_t node) {
      return selection.tensor && nodes[node].tensor && nodes[node].tensor->id == selection.tensor->id;
    });
  }
  if (const auto fold = first_node(canvas, [&](std::size_t node) {
        return nodes[node].has_handle && nodes[node].source == selection.operation;
      })) {
    return fold;
  }
  // By id, since a drawing may have been made from an equal graph.
  const OperationRef operation = counterpart(graph, *selection.operation);
  return first_node(canvas, [&](std::size_t node) {
    return operation && std::ranges::count(nodes[node].operations(), operation->id, &Operation::id) > 0;
  });
}

}  // namespace

GraphSides::GraphSides() {
  setChildrenCollapsible(false);
  sides_[1] = add_side("before");
  sides_[0] = add_side("after");
  for (const auto& [side, other] : {std::pair(sides_[0], sides_[1]), std::pair(sides_[1], sides_[0])}) {
    connect(side.canvas, &Canvas::panned, other.canvas, &Canvas::pan_by);
    connect(side.canvas, &Canvas::zoomed, other.canvas, &Canvas::set_zoom);
  }
  setSizes({1000, 1000});
}

GraphSides::Side GraphSides::add_side(const char* name) {
  const Side side{new QWidget, plain_label("caption"), new Canvas(name)};
  auto* column = new QVBoxLayout(side.frame);
  column->setContentsMargins({});
  column->setSpacing(2);
  side.caption->setWordWrap(false);
  column->addWidget(side.caption);
  column->addWidget(side.canvas, 1);
  addWidget(side.frame);
  // Copies, since the answer may replace the drawing.
  connect(side.canvas, &Canvas::node_chosen, this,
          [this, side](std::size_t node) { Q_EMIT node_chosen(Drawing::Node(side.canvas->drawing().nodes[node])); });
  connect(side.canvas, &Canvas::fold_toggled, this,
          [this, side](std::size_t node) { Q_EMIT fold_toggled(Drawing::Node(side.canvas->drawing().nodes[node])); });
  return side;
}

void GraphSides::show_sides(const std::vector<Picture::Side>& sides, std::vector<std::shared_ptr<const Graph>> graphs) {
  graphs_ = std::move(graphs);
  sides_[1].frame->setVisible(sides.size() > 1);
  for (std::size_t i = 0; i < sides.size(); ++i) {
    sides_[i].caption->setText(sides[i].caption);
    sides_[i].caption->setToolTip(plain_tooltip(sides[i].caption));
    sides_[i].canvas->show_drawing(sides[i].drawing, sides[i].marks);
  }
}

std::vector<Picture::Side> GraphSides::pictured() const {
  std::vector<Picture::Side> sides;
  for (const Side& side : shown()) {
    sides.insert(sides.begin(), {side.caption->text(), side.canvas->shared_drawing(), side.canvas->marks()});
  }
  return sides;
}

void GraphSides::show_selection(const Selection& selection, bool bring_into_view) {
  for (std::size_t i = 0; i < graphs_.size(); ++i) {
    Canvas& canvas = *sides_[i].canvas;
    const std::optional<std::size_t> node = node_for(canvas, *graphs_[i], selection);
    canvas.set_selected(node);
    if (bring_into_view && node && !canvas.is_in_view(*node)) {
      canvas.go_to(*node);
    }
  }
}

void GraphSides::go_to_selection() {
  for (const Side& side : shown()) {
    if (const std::optional<std::size_t> node = side.canvas->selected()) {
      side.canvas->go_to(*node);
    }
  }
}

void GraphSides::open_on_change() {
  const bool prefers_selection = shown().size() == 1 || std::ranges::any_of(shown(), [](const Side& side) {
                                   const std::optional<std::size_t> node = side.canvas->selected();
                                   return node && side.canvas->change_of(*node) != Change::none;
                                 });
  std::vector<std::optional<std::size_t>> starts;
  for (const Side& side : shown()) {
    const Canvas& canvas = *side.canvas;
    starts.push_back(prefers_selection && canvas.selected() ? canvas.selected()
                                                            : first_node(canvas, [&](std::size_t node) {
                                                                return canvas.change_of(node) != Change::none;
                                                              }));
  }
  for (std::size_t i = 0; i < starts.size(); ++i) {
    // A side with no change of its own has the same nodes as the other, up to that one's first.
    const std::size_t start = starts[i].value_or(starts[starts.size() - 1 - i].value_or(0));
    if (const std::size_t count = sides_[i].canvas->drawing().nodes.size(); count > 0) {
      sides_[i].canvas->go_to(std::min(start, count - 1));
    }
  }
}

void GraphSides::set_zoom(double zoom) {
  for (const Side& side : sides_) {
    side.canvas->set_zoom(zoom);
  }
}

void GraphSides::fit() {
  double zoom = 1;
  for (const Side& side : shown()) {
    side.canvas->fit();
    zoom = std::min(zoom, side.canvas->zoom());
  }
  set_zoom(zoom);
}

}  // namespace npuscope::window
