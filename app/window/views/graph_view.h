#pragma once

#include <QComboBox>
#include <QLineEdit>
#include <array>

#include "window/graph/canvas.h"
#include "window/views/view.h"
#include "window/widgets/legend.h"

namespace npuscope::window {

// The graph before and after the current pass; just one graph if the pass leaves it as it is.
class GraphView : public View {
  Q_OBJECT

 public:
  explicit GraphView(Workspace& workspace);

 private:
  struct Side {
    QWidget* frame = nullptr;
    QLabel* caption = nullptr;
    Canvas* canvas = nullptr;
  };

  QString load() override;
  void follow() override;

  QLayout* make_controls();
  Side make_side(const char* name);
  [[nodiscard]] std::size_t graph_index() const { return std::max(graphs_->currentIndex(), 0); }
  // The earliest stage whose graph is the same as this one's. Drawings are kept under it.
  [[nodiscard]] std::size_t first_alike(std::size_t stage) const;
  [[nodiscard]] const Graph& graph_at(std::size_t stage) const;
  void lay_out(const std::vector<std::size_t>& stages);
  void show_step();
  void open_on_change();
  void show_selection(bool bring_into_view);
  void choose(const Canvas& canvas, std::size_t node);
  void choose_next(const std::function<bool(const Canvas&, std::size_t)>& matches);
  void set_zoom(double zoom) const;

  QComboBox* graphs_ = new QComboBox;
  QLineEdit* search_ = new QLineEdit;
  Legend* legend_ = new Legend;
  QLabel* notice_;
  Side before_;
  Side after_;
  OperationRef first_operation_;  // tells another model from another compilation of the same one
  std::map<std::size_t, DrawingRef> drawings_;
  std::optional<std::size_t> shown_step_;
  Selection shown_selection_;
};

}  // namespace npuscope::window
