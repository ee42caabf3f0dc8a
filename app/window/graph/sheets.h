#pragma once

#include <map>
#include <mutex>

#include "window/graph/drawing.h"
#include "window/state/position.h"

// Which drawings a step needs, and those that have been made.
namespace npuscope::window {

struct Folding {
  bool is_on = true;
  std::map<int, bool> opened;  // the user's choices, by the source's id. Any other fold is open if it changed
};

// One graph, folded in one way.
struct Sheet {
  // Equal keys give equal drawings, within one compilation.
  struct Key {
    std::size_t stage = 0;     // the earliest that has this graph
    std::size_t rewrites = 0;  // how many of that stage's have been made; 0 for all
    std::size_t graph = 0;
    std::vector<bool> open_folds;

    bool operator==(const Key&) const = default;
    bool operator<(const Key& other) const {
      return std::tie(stage, rewrites, graph, open_folds) <
             std::tie(other.stage, other.rewrites, other.graph, other.open_folds);
    }
  };

  Key key;
  std::shared_ptr<const Graph> graph;
  std::vector<ShownFold> folds;
};

// The graph after the step; and then the one before it, if they differ.
std::vector<Sheet> sheets_for(const CompilationRef& compilation, const Position& position, const Scene& scene,
                              std::size_t graph, const Folding& folding);

// Keeps the drawings of one compilation, up to a limit. Any thread may use it.
class DrawingStore {
 public:
  explicit DrawingStore(const QFont& font) : font_(font) {}

  // Null if it has not been made.
  [[nodiscard]] DrawingRef find(const Sheet::Key& key) const;
  // Slow, unless it has been made. One whose layout failed is not kept.
  DrawingRef make(const Sheet& sheet, const Progress& progress);
  // Makes those of every pass, so that stepping need not wait.
  void make_all(const CompilationRef& compilation, const Progress& progress);

 private:
  QFont font_;
  mutable std::mutex mutex_;
  std::map<Sheet::Key, DrawingRef> drawings_;
  std::size_t nodes_ = 0;
};

}  // namespace npuscope::window
