#include "window/graph/drawing.h"

#include <QFontMetricsF>
#include <QObject>
#include <set>

#include "base/text.h"
#include "operators/npu/kernel.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr double widest_line = 270;
constexpr double widest_name = 160;

Drawing::Node node_of(const OperationRef& operation) {
  Drawing::Node node{
      .operation = operation, .title = to_qt(printable(operation->op.title())), .family = family_of(*operation)};
  if (const auto* kernel = operation->op.as<npu::Kernel>(); kernel != nullptr && !kernel->table.empty()) {
    node.title += QObject::tr(" + table");
  }
  if (operation->stays_on_cpu) {
    node.title += QObject::tr(" · CPU");
  }
  if (!operation->outputs.empty()) {
    node.type = to_qt(type_text(operation->output()->type));
    node.caption = to_qt(printable(operation->note.empty() ? operation->output()->name : operation->note));
  }
  if (operation->outputs.size() > 1) {
    node.type += QObject::tr(" and %1 more").arg(operation->outputs.size() - 1);
  }
  return node;
}

Drawing::Node node_of(const Fold& fold, const Graph& graph) {
  const std::span<const OperationRef> operations = fold.operations(graph);
  Drawing::Node node = node_of(fold.source);
  node.operation = operations.back();
  node.caption = QObject::tr("%1 operations, folded").arg(fold.count);
  node.folded.assign(operations.begin(), operations.end());
  return node;
}

Drawing::Node node_of(const QString& title, const TensorRef& tensor) {
  return {nullptr, tensor, title, to_qt(type_text(tensor->type)), to_qt(printable(tensor->name))};
}

void measure(Drawing& drawing, const QFont& font) {
  QFont bold = font;
  bold.setBold(true);
  const QFontMetricsF title_metrics(bold);
  const QFontMetricsF metrics(font);
  for (Drawing::Node& node : drawing.nodes) {
    const bool is_formula = !node.folded.empty() || (node.operation && !node.operation->note.empty());
    node.title = title_metrics.elidedText(node.title, Qt::ElideMiddle, widest_line);
    node.caption = is_formula ? metrics.elidedText(node.caption, Qt::ElideRight, widest_line)
                              : metrics.elidedText(node.caption, Qt::ElideMiddle, widest_name);
    const double width = std::max({title_metrics.horizontalAdvance(node.title), metrics.horizontalAdvance(node.type),
                                   metrics.horizontalAdvance(node.caption)});
    node.box.setSize(
        {width + 5 * node_padding, metrics.height() * (node.caption.isEmpty() ? 2 : 3) + 2 * node_padding});
  }
}

}  // namespace

Drawing drawing_of(const Graph& graph, const std::vector<ShownFold>& folds, const QFont& font) {
  Drawing drawing;
  std::map<int, std::size_t> writers;
  const auto add = [&](Drawing::Node node, const Tensors& reads, const Tensors& writes) {
    const std::size_t index = drawing.nodes.size();
    drawing.nodes.push_back(std::move(node));
    std::set<std::size_t> sources;
    for (const TensorRef& tensor : reads) {
      const auto writer = tensor ? writers.find(tensor->id) : writers.end();
      if (writer != writers.end() && sources.insert(writer->second).second) {
        drawing.edges.push_back({writer->second, index});
      }
    }
    for (const TensorRef& tensor : writes) {
      writers[tensor->id] = index;
    }
  };
  for (const TensorRef& input : graph.inputs) {
    add(node_of(QObject::tr("input"), input), {}, {input});
  }
  std::size_t next = 0;
  const auto add_operations = [&](std::size_t end, const OperationRef& source) {
    for (; next < end; ++next) {
      const OperationRef& operation = graph.operations[next];
      add(node_of(operation), operation->inputs, operation->outputs);
      drawing.nodes.back().source = source;
    }
  };
  for (const auto& [fold, is_open] : folds) {
    add_operations(fold.first, nullptr);
    const std::size_t head = drawing.nodes.size();
    if (is_open) {
      add_operations(fold.first + fold.count, fold.source);
    } else {
      Tensors reads;
      Tensors writes;
      for (const OperationRef& operation : fold.operations(graph)) {
        reads.insert(reads.end(), operation->inputs.begin(), operation->inputs.end());
        writes.insert(writes.end(), operation->outputs.begin(), operation->outputs.end());
      }
      add(node_of(fold, graph), reads, writes);
      next += fold.count;
    }
    drawing.nodes[head].source = fold.source;
    drawing.nodes[head].has_handle = true;
  }
  add_operations(graph.operations.size(), nullptr);
  for (const TensorRef& output : graph.outputs) {
    add(node_of(QObject::tr("output"), output), {output}, {});
  }
  measure(drawing, font);
  return drawing;
}

}  // namespace npuscope::window
