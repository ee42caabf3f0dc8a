#include "window/graph/overlay.h"

#include <QObject>
#include <cmath>

#include "analysis/float_reference.h"
#include "analysis/operation_figures.h"
#include "base/text.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

// Null for a compiled file, and until the buffers have their places.
const Plan* final_plan(const Compilation& compilation) {
  const Plan* plan = compilation.stages().back().step.plan.get();
  return plan != nullptr && plan->arena_bytes ? plan : nullptr;
}

// The tensor of the source model that holds the operation's result, if there is one.
TensorRef source_result(const Operation& operation, const Compilation& compilation) {
  const Operation* writer = &operation;
  if (compilation.flow) {
    const LayerLabel& label = compilation.labels.at(operation.id);
    writer = label.writes_result && !label.operations.empty() ? label.operations.back().get() : nullptr;
  }
  return writer != nullptr && !writer->outputs.empty() ? writer->output() : nullptr;
}

OperationFigures figures_of(Overlay overlay, const Graph& graph, const Compilation& compilation,
                            const TensorErrors& errors) {
  if (overlay == Overlay::cycles) {
    return cycles_by_operation(compilation.timeline, graph);
  }
  if (overlay == Overlay::memory) {
    const Plan* plan = final_plan(compilation);
    return plan != nullptr ? alive_bytes_by_operation(*plan, graph) : result_bytes_by_operation(graph);
  }
  OperationFigures figures;
  for (const OperationRef& operation : graph.operations) {
    const TensorRef result = source_result(*operation, compilation);
    if (const auto error = result ? errors.find(result->id) : errors.end(); error != errors.end()) {
      figures[operation->id] = error->second;
    }
  }
  return figures;
}

QString figure_text(Overlay overlay, double figure) {
  switch (overlay) {
    case Overlay::cycles: return grouped(std::llround(figure));
    case Overlay::memory: return to_qt(size_text(std::llround(figure)));
    default: return QObject::tr("%1 steps").arg(figure, 0, 'f', figure < 10 ? 2 : 0);
  }
}

Change change_of(int id, const GraphDiff& diff) {
  if (diff.changed.contains(id)) {
    return Change::changed;
  }
  if (diff.added.contains(id)) {
    return Change::added;
  }
  return diff.removed.contains(id) ? Change::removed : Change::none;
}

// A fold that is partly new has changed.
Change change_of(const Drawing::Node& node, const GraphDiff& diff) {
  const Change last = change_of(node.operation->id, diff);
  const auto is_alike = [&](const OperationRef& operation) { return change_of(operation->id, diff) == last; };
  return std::ranges::all_of(node.folded, is_alike) ? last : Change::changed;
}

}  // namespace

TensorErrors errors_of(const Compilation& compilation, const Inputs& inputs, const Progress& progress) {
  const Module& source = compilation.source_module();
  const auto measured = errors_against_float(source, inputs.frames_for(source.main()), progress);
  TensorErrors errors;
  for (const TensorRef& tensor : source.main().tensors()) {
    // Without a scale there are no steps.
    if (const auto error = measured.find(tensor->id); error != measured.end() && !tensor->type.quantization.empty()) {
      errors[tensor->id] = error->second.steps.largest;
    }
  }
  return errors;
}

QString why_no_overlay(Overlay overlay, const Compilation& compilation) {
  if (overlay == Overlay::cycles && !compilation.summary) {
    return QObject::tr("Cycles are known only once every pass has run.");
  }
  if (overlay == Overlay::error && compilation.flow && !compilation.source) {
    return QObject::tr("The error against float needs the model that this file was compiled from.");
  }
  return {};
}

QString meaning_of(Overlay overlay, const Compilation& compilation) {
  switch (overlay) {
    case Overlay::cycles: return QObject::tr("Estimated NPU cycles, with waits. CPU operators are not costed.");
    case Overlay::memory:
      return final_plan(compilation) != nullptr
                 ? QObject::tr("Bytes of the arena that are alive while each operation runs.")
                 : QObject::tr("The size of each whole result. A cascade holds only a part of it at a time.");
    case Overlay::error:
      return QObject::tr("The quantised source model's largest error against float so far, on the current input.");
    default: return {};
  }
}

Marks marks_for(const Drawing& drawing, const Graph& graph, const CompilationRef& compilation, const GraphDiff* diff,
                Overlay overlay, const TensorErrors& errors) {
  Marks marks{.is_compared = diff != nullptr, .owner = compilation};
  OperationFigures figures;
  if (overlay != Overlay::family) {
    figures = figures_of(overlay, graph, *compilation, errors);
    marks.figure_text = [overlay](double figure) { return figure_text(overlay, figure); };
  }
  // From the last step, so that they show before the pass that decides them.
  std::map<int, const Refusal*> refusals;
  for (const OperationRef& operation : compilation->last_graph().operations) {
    if (const std::optional<Refusal>& refusal = operation->stays_on_cpu) {
      refusals[operation->id] = &*refusal;
    }
  }
  marks.nodes.reserve(drawing.nodes.size());
  for (const Drawing::Node& node : drawing.nodes) {
    Marks::Node& mark = marks.nodes.emplace_back();
    if (node.operation && diff != nullptr) {
      mark.change = change_of(node, *diff);
    }
    for (const OperationRef& operation : node.operations()) {
      if (const auto refusal = refusals.find(operation->id); refusal != refusals.end()) {
        mark.on_cpu = refusal->second;
      }
      if (const auto own = figures.find(operation->id); own != figures.end()) {
        const double so_far = mark.figure.value_or(0);
        mark.figure = overlay == Overlay::cycles ? so_far + own->second : std::max(so_far, own->second);
      }
    }
    marks.largest_figure = std::max(marks.largest_figure, mark.figure.value_or(0));
  }
  return marks;
}

std::vector<Legend::Entry> legend_for(const Marks& marks, const QPalette& palette) {
  if (!marks.figure_text) {
    return {{colour_of(Family::convolution), QObject::tr("convolution, matrix")},
            {colour_of(Family::pooling), QObject::tr("pooling")},
            {colour_of(Family::arithmetic), QObject::tr("arithmetic")},
            {colour_of(Family::activation), QObject::tr("activation")},
            {colour_of(Family::movement), QObject::tr("movement")}};
  }
  constexpr int parts = 4;
  std::vector<Legend::Entry> entries;
  for (int part = 0; part <= (marks.largest_figure > 0 ? parts : 0); ++part) {
    const double share = static_cast<double>(part) / parts;
    entries.push_back({heat_colour(palette, share), marks.figure_text(share * marks.largest_figure)});
  }
  return entries;
}

std::vector<Legend::Entry> signs_in(const Marks& marks) {
  std::vector<Legend::Entry> entries;
  if (marks.is_compared) {
    entries = {{colour_of(Change::removed), QObject::tr("− removed")},
               {colour_of(Change::added), QObject::tr("+ added")},
               {colour_of(Change::changed), QObject::tr("~ changed")}};
  }
  if (std::ranges::any_of(marks.nodes, [](const Marks::Node& mark) { return mark.on_cpu != nullptr; })) {
    entries.push_back({colours::purple, QObject::tr("on the CPU (dashed): click it to see why")});
  }
  return entries;
}

}  // namespace npuscope::window
