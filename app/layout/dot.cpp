#include "dot.h"

#include <gvc.h>

#include <span>
#include <stdexcept>
#include <string>

namespace npuscope::layout {
namespace {

// Graphviz 2.42 takes its strings as char*.
void declare(Agraph_t* graph, int kind, std::string name, std::string value) {
  agattr(graph, kind, name.data(), value.data());
}

void set_inches(Agnode_t* node, std::string name, double pixels) {
  agset(node, name.data(), std::to_string(pixels / POINTS_PER_INCH).data());
}

void declare_style(Agraph_t* graph) {
  declare(graph, AGRAPH, "nslimit", "1");  // Ten times faster on graphs with long skips.
  declare(graph, AGRAPH, "ranksep", std::to_string(rank_gap / POINTS_PER_INCH));
  declare(graph, AGNODE, "shape", "box");
  declare(graph, AGNODE, "fixedsize", "true");
  declare(graph, AGNODE, "label", "");
  declare(graph, AGNODE, "width", "1");
  declare(graph, AGNODE, "height", "1");
  declare(graph, AGEDGE, "arrowhead", "none");
}

}  // namespace

Dot::Dot() : context_(gvContext(), gvFreeContext) {}

double Dot::arrange(Diagram& diagram, double top) {
  const std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> graph(agopen(std::string("g").data(), Agdirected, nullptr),
                                                            agclose);
  declare_style(graph.get());
  std::vector<Agnode_t*> nodes;
  for (const Box& box : diagram.boxes) {
    nodes.push_back(agnode(graph.get(), std::to_string(nodes.size()).data(), 1));
    set_inches(nodes.back(), "width", box.width);
    set_inches(nodes.back(), "height", box.height);
  }
  std::vector<Agedge_t*> edges;
  edges.reserve(diagram.arrows.size());
  for (const Arrow& arrow : diagram.arrows) {
    edges.push_back(agedge(graph.get(), nodes[arrow.from], nodes[arrow.to], nullptr, 1));
  }
  if (gvLayout(context_.get(), graph.get(), "dot") != 0) {
    throw std::runtime_error("Graphviz could not run dot");
  }

  const boxf bounds = GD_bb(graph.get());
  const auto placed = [&](pointf point) {
    return Point{point.x - (bounds.LL.x + bounds.UR.x) / 2, top + bounds.UR.y - point.y};
  };
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    diagram.boxes[i].centre = placed(ND_coord(nodes[i]));
  }
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (const splines* curves = ED_spl(edges[i]); curves != nullptr && curves->size > 0) {
      for (const pointf point : std::span(curves->list->list, curves->list->size)) {
        diagram.arrows[i].route.push_back(placed(point));
      }
    }
  }
  gvFreeLayout(context_.get(), graph.get());
  return top + bounds.UR.y - bounds.LL.y;
}

}  // namespace npuscope::layout
