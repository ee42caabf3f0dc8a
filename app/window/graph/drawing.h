#pragma once

#include <QFont>
#include <QPainterPath>
#include <vector>

#include "graph/module.h"

namespace npuscope::window {

// A graph as boxes and arrows.
struct Drawing {
  struct Node {
    OperationRef operation;  // null for the graph's inputs and outputs
    TensorRef tensor;        // for those
    QString title;
    QString type;
    QString caption;  // its name or its formula, cut to fit
    QRectF box;
  };

  struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;  // always a later node
    QPainterPath path;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
  QRectF bounds;
  QString layout_failure;  // why the nodes are only stacked, if they are
};

using DrawingRef = std::shared_ptr<const Drawing>;

inline constexpr double node_padding = 5;

// The sizes suit `font`. Nothing has a place yet.
Drawing drawing_of(const Graph& graph, const QFont& font);

}  // namespace npuscope::window
