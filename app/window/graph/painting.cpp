#include "window/graph/painting.h"

#include <QFontMetricsF>
#include <QObject>

#include "window/widgets/colours.h"

namespace npuscope::window {
namespace {

constexpr double stripe_width = 5;

double heat_of(const Marks& marks, const Marks::Node& mark) {
  return marks.largest_figure > 0 ? mark.figure.value_or(0) / marks.largest_figure : 0;
}

bool stands_out(const Marks& marks, const Marks::Node& mark) {
  return marks.figure_text ? heat_of(marks, mark) > 0.5 : mark.change != Change::none || mark.on_cpu != nullptr;
}

QColor outline_colour(const GraphPainter& graph, std::size_t node) {
  const QColor paper = graph.palette.base().color();
  const Marks::Node& mark = graph.marks.nodes[node];
  if (graph.marks.figure_text) {
    return colours::tinted(colours::tinted(paper, colours::grey, 0.35F), colours::orange,
                           static_cast<float>(heat_of(graph.marks, mark)));
  }
  if (stands_out(graph.marks, mark)) {
    return mark.change != Change::none ? colour_of(mark.change) : colours::purple;
  }
  return colours::tinted(paper, graph.marks.is_compared ? colours::grey : colour_of(graph.drawing.nodes[node].family),
                         0.6F);
}

void paint_edge(QPainter& painter, const QPainterPath& path, const QPen& pen) {
  painter.strokePath(path, pen);
  const QPointF tip = path.currentPosition();
  QLineF back(tip, path.elementAt(path.elementCount() - 2));
  back.setLength(7);
  const QPointF across(back.dy() / 2, -back.dx() / 2);
  painter.setPen(Qt::NoPen);
  painter.setBrush(pen.color());
  painter.drawPolygon(QPolygonF({tip, back.p2() + across, back.p2() - across}));
}

QString sign_of(Change change) {
  switch (change) {
    case Change::removed: return "−";
    case Change::added: return "+";
    default: return "~";
  }
}

class NodePainter {
 public:
  NodePainter(QPainter& painter, const GraphPainter& graph)
      : painter_(painter),
        graph_(graph),
        paper_(graph.palette.base().color()),
        ink_(graph.palette.text().color()),
        bold_(graph.font),
        line_height_(QFontMetricsF(graph.font).height()) {
    bold_.setBold(true);
  }

  void paint(std::size_t index) {
    const Drawing::Node& node = graph_.drawing.nodes[index];
    const Marks::Node& mark = graph_.marks.nodes[index];
    paint_box(node, mark, graph_.selected == index);
    paint_text(node);
    if (mark.change != Change::none) {
      paint_badge(node, mark.change);
    }
    if (node.has_handle) {
      paint_handle(node);
    }
    if (mark.figure) {
      paint_tag(node, graph_.marks.figure_text(*mark.figure));
    } else if (mark.on_cpu != nullptr && !node.operation->stays_on_cpu) {
      paint_tag(node, QObject::tr("CPU"));
    }
  }

 private:
  [[nodiscard]] QColor fill_of(const Drawing::Node& node, const Marks::Node& mark) const {
    if (graph_.marks.figure_text) {
      return mark.figure ? heat_colour(graph_.palette, heat_of(graph_.marks, mark)) : paper_;
    }
    if (mark.change != Change::none) {
      return colours::tinted(paper_, colour_of(mark.change), 0.25F);
    }
    if (mark.on_cpu != nullptr) {
      return colours::tinted(paper_, colours::purple, 0.35F);
    }
    // Beside a change, the rest keeps quiet.
    return graph_.marks.is_compared ? colours::tinted(paper_, ink_, 0.04F)
                                    : colours::tinted(paper_, colour_of(node.family), 0.16F);
  }

  void paint_box(const Drawing::Node& node, const Marks::Node& mark, bool is_selected) {
    const double radius = node.operation ? 4 : 16;
    if (is_selected) {
      painter_.setPen(QPen(ink_, 2));
      painter_.setBrush(Qt::NoBrush);
      painter_.drawRoundedRect(node.box.adjusted(-4, -4, 4, 4), radius + 3, radius + 3);
    }
    painter_.setBrush(fill_of(node, mark));
    painter_.setPen(mark.on_cpu != nullptr
                        ? QPen(colours::tinted(colours::purple, ink_, 0.25F), 2, Qt::DashLine)
                        : QPen(colour_of(mark.change).darker(115), mark.change == Change::none ? 1 : 1.6));
    if (!node.folded.empty()) {
      painter_.drawRoundedRect(node.box.translated(3, 3), radius, radius);
    }
    painter_.drawRoundedRect(node.box, radius, radius);
    if (node.operation && node.family != Family::other && !graph_.marks.figure_text) {
      painter_.fillRect(QRectF(node.box.left() + 2, node.box.top() + 3, stripe_width, node.box.height() - 6),
                        colour_of(node.family));
    }
  }

  void paint_text(const Drawing::Node& node) {
    QRectF line(node.box.left() + (node.operation ? stripe_width : 0), node.box.top() + node_padding, 0, line_height_);
    line.setRight(node.box.right());
    painter_.setFont(bold_);
    painter_.setPen(ink_);
    painter_.drawText(line, Qt::AlignCenter | Qt::TextDontClip, node.title);
    painter_.setFont(graph_.font);
    line.translate(0, line_height_);
    painter_.drawText(line, Qt::AlignCenter | Qt::TextDontClip, node.type);
    painter_.setPen(colours::tinted(paper_, ink_, 0.78F));
    painter_.drawText(line.translated(0, line_height_), Qt::AlignCenter | Qt::TextDontClip, node.caption);
  }

  void paint_badge(const Drawing::Node& node, Change change) {
    const QRectF badge(node.box.topLeft() - QPointF(7, 7), QSizeF(15, 15));
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(colour_of(change));
    painter_.drawEllipse(badge);
    painter_.setFont(bold_);
    painter_.setPen(change == Change::changed ? Qt::black : Qt::white);
    painter_.drawText(badge, Qt::AlignCenter | Qt::TextDontClip, sign_of(change));
  }

  // A triangle, as in a tree: to the right while closed.
  void paint_handle(const Drawing::Node& node) {
    painter_.setPen(colours::grey);
    painter_.setBrush(paper_);
    painter_.drawRoundedRect(node.handle(), 3, 3);
    const QPolygonF triangle =
        node.folded.empty() ? QPolygonF({{-4, -2}, {4, -2}, {0, 4}}) : QPolygonF({{-2, -4}, {-2, 4}, {4, 0}});
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(ink_);
    painter_.drawPolygon(triangle.translated(node.handle().center()));
  }

  void paint_tag(const Drawing::Node& node, const QString& text) {
    QRectF tag(0, 0, QFontMetricsF(graph_.font).horizontalAdvance(text) + 8, line_height_);
    tag.moveTopRight(node.box.bottomRight() + QPointF(8, -node_padding + 1));
    painter_.setPen(colours::grey);
    painter_.setBrush(paper_);
    painter_.drawRoundedRect(tag, 4, 4);
    painter_.setFont(graph_.font);
    painter_.setPen(ink_);
    painter_.drawText(tag, Qt::AlignCenter | Qt::TextDontClip, text);
  }

  QPainter& painter_;
  const GraphPainter& graph_;
  QColor paper_;
  QColor ink_;
  QFont bold_;
  double line_height_;
};

}  // namespace

void GraphPainter::paint(QPainter& painter, const QRectF& visible) const {
  painter.setRenderHint(QPainter::Antialiasing);
  // The selection's edges go on top, since long ones share lanes.
  for (const bool of_selection : {false, true}) {
    const QPen pen = of_selection ? QPen(palette.text().color(), 1.6) : QPen(colours::grey, 1);
    for (const Drawing::Edge& edge : drawing.edges) {
      if ((selected == edge.from || selected == edge.to) == of_selection && edge.bounds.intersects(visible)) {
        paint_edge(painter, edge.path, pen);
      }
    }
  }
  NodePainter nodes(painter, *this);
  for (std::size_t node = 0; node < drawing.nodes.size(); ++node) {
    if (drawing.nodes[node].box.intersects(visible)) {
      nodes.paint(node);
    }
  }
}

void GraphPainter::paint_outline(QPainter& painter, const QTransform& shrink, const QRectF& area,
                                 bool with_edges) const {
  const QRectF visible = shrink.inverted().mapRect(area);
  if (with_edges) {
    painter.save();
    painter.setTransform(shrink, true);
    painter.setPen(QPen(colours::grey, 0));
    for (const Drawing::Edge& edge : drawing.edges) {
      if (edge.bounds.height() * shrink.m22() >= 1 && edge.bounds.intersects(visible)) {
        painter.drawPath(edge.path);
      }
    }
    painter.restore();
  }
  const auto pixels_of = [&](std::size_t node, const QSize& smallest) {
    const QRect pixels = shrink.mapRect(drawing.nodes[node].box).toRect();
    return QRect(pixels.topLeft(), pixels.size().expandedTo(smallest));
  };
  // What stands out goes on top, since many nodes may share a pixel.
  for (const bool on_top : {false, true}) {
    QRect painted;
    for (std::size_t node = 0; node < drawing.nodes.size(); ++node) {
      if (stands_out(marks, marks.nodes[node]) == on_top && drawing.nodes[node].box.intersects(visible)) {
        if (const QRect pixels = pixels_of(node, on_top ? QSize(4, 2) : QSize(2, 1)); pixels != painted) {
          painter.fillRect(pixels, outline_colour(*this, node));
          painted = pixels;
        }
      }
    }
  }
  if (selected) {
    painter.fillRect(pixels_of(*selected, {5, 3}), palette.text());
  }
}

}  // namespace npuscope::window
