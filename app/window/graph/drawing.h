#pragma once

#include <QFont>
#include <QPainterPath>
#include <optional>
#include <vector>

#include "analysis/folds.h"
#include "analysis/operator_family.h"

namespace npuscope::window {

struct ShownFold {
  Fold fold;
  bool is_open = false;
};

// A graph as boxes and arrows.
struct Drawing {
  struct Node {
    OperationRef operation;  // null for the graph's inputs and outputs; the last one, for a closed fold
    TensorRef tensor;        // for inputs and outputs
    QString title;
    QString type;
    QString caption;  // its name or its formula, cut to fit
    QRectF box;
    Family family = Family::other;
    OperationRef source;      // of the fold that it is, or is in
    Operations folded;        // all that a closed fold holds
    bool has_handle = false;  // a closed fold, or the first node of an open one

    [[nodiscard]] std::span<const OperationRef> operations() const {
      return folded.empty() ? std::span(&operation, operation ? 1 : 0) : folded;
    }
    // Where a click opens or closes the fold.
    [[nodiscard]] QRectF handle() const { return {box.topRight() - QPointF(9, 7), QSizeF(16, 16)}; }
  };

  struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;  // always a later node
    QPainterPath path;
    QRectF bounds;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
  QRectF bounds;
  QString layout_failure;  // why the nodes are only stacked, if they are
};

using DrawingRef = std::shared_ptr<const Drawing>;

inline constexpr double node_padding = 5;

// The sizes suit `font`. Nothing has a place yet. `folds` are in running order.
Drawing drawing_of(const Graph& graph, const std::vector<ShownFold>& folds, const QFont& font);

}  // namespace npuscope::window
