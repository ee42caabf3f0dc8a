#include "window/graph/sheets.h"

#include <set>

#include "window/graph/arrange.h"

namespace npuscope::window {
namespace {

// About a kilobyte each, with their edges.
constexpr std::size_t most_kept_nodes = 150'000;

std::size_t first_alike(const Compilation& compilation, std::size_t stage) {
  while (stage > 0 && compilation.diffs[stage].empty()) {
    --stage;
  }
  return stage;
}

std::vector<Fold> folds_in(const Compilation& compilation, const Graph& graph) {
  if (!compilation.flow) {
    return folds_of(graph, compilation.graph(0));
  }
  return folds_of(graph, [&](const Operation& layer) {
    const bool is_labelled = !compilation.labels.empty() && !compilation.labels[layer.id].operations.empty();
    return is_labelled ? compilation.labels[layer.id].operations.back() : nullptr;
  });
}

void fold(std::vector<Sheet>& sheets, const Compilation& compilation, const GraphDiff& diff, const Folding& folding) {
  const auto is_touched = [&](const OperationRef& operation) {
    return diff.added.contains(operation->id) || diff.removed.contains(operation->id) ||
           diff.changed.contains(operation->id);
  };
  std::set<int> touched;
  for (Sheet& sheet : sheets) {
    for (const Fold& own : folds_in(compilation, *sheet.graph)) {
      sheet.folds.push_back({own});
      if (std::ranges::any_of(own.operations(*sheet.graph), is_touched)) {
        touched.insert(own.source->id);
      }
    }
  }
  for (Sheet& sheet : sheets) {
    for (ShownFold& shown : sheet.folds) {
      const auto chosen = folding.opened.find(shown.fold.source->id);
      shown.is_open = chosen == folding.opened.end() ? touched.contains(shown.fold.source->id) : chosen->second;
      sheet.key.open_folds.push_back(shown.is_open);
    }
  }
}

}  // namespace

std::vector<Sheet> sheets_for(const CompilationRef& compilation, const Position& position, const Scene& scene,
                              std::size_t graph, const Folding& folding) {
  if (graph > 0) {
    // No pass touches the other graphs.
    return {Sheet{{.graph = graph}, {compilation, &compilation->stages().front().step.module.graphs[graph]}}};
  }
  std::vector<Sheet> sheets;
  if (position.rewrite) {
    sheets.push_back({{position.step, *position.rewrite + 1}, scene.after});
  } else {
    sheets.push_back({{first_alike(*compilation, position.step)}, scene.after});
  }
  if (scene.before && !scene.diff.empty()) {
    const std::size_t made = position.rewrite.value_or(0);
    sheets.push_back({{made > 0 ? position.step : first_alike(*compilation, position.step - 1), made}, scene.before});
  }
  if (folding.is_on) {
    fold(sheets, *compilation, scene.diff, folding);
  }
  return sheets;
}

DrawingRef DrawingStore::find(const Sheet::Key& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = drawings_.find(key);
  return found == drawings_.end() ? nullptr : found->second;
}

DrawingRef DrawingStore::make(const Sheet& sheet, const Progress& progress) {
  if (DrawingRef made = find(sheet.key)) {
    return made;
  }
  progress.stop_if_asked();
  const auto drawing = std::make_shared<Drawing>(drawing_of(*sheet.graph, sheet.folds, font_));
  arrange(*drawing, progress);
  if (drawing->layout_failure.isEmpty()) {
    std::map<Sheet::Key, DrawingRef> dropped;  // freed after the lock
    const std::scoped_lock lock(mutex_);
    if (nodes_ > most_kept_nodes) {
      dropped.swap(drawings_);
      nodes_ = 0;
    }
    nodes_ += drawing->nodes.size();
    drawings_[sheet.key] = drawing;
  }
  return drawing;
}

void DrawingStore::make_all(const CompilationRef& compilation, const Progress& progress) {
  for (std::size_t step = 1; step < compilation->stages().size(); ++step) {
    for (const Sheet& sheet : sheets_for(compilation, {step}, scene_at(compilation, {step}), 0, {})) {
      if (!make(sheet, progress)->layout_failure.isEmpty()) {
        return;
      }
    }
  }
}

}  // namespace npuscope::window
