#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "window/views/view.h"

class QComboBox;
class QSpinBox;
class QSplitter;
class QTabWidget;

namespace npuscope::window {

class Grid;

namespace values {
class HeatMap;
class HistogramChart;
class InputBar;
class TensorList;
class TracePane;
enum class Quantity : std::uint8_t;
struct Run;
struct Sheet;
struct SheetRequest;
}  // namespace values

// The elements of any tensor at the current step, and how one of them came about.
class ValuesView : public View {
  Q_OBJECT

 public:
  explicit ValuesView(Workspace& workspace);

 private:
  // A step, or with none the source in float.
  using RunKey = std::optional<Position>;

  QString load() override;
  void follow() override;
  void changeEvent(QEvent* event) override;

  void arrange();
  void connect_controls();
  void forget_runs();
  void choose_tensor(const TensorRef& tensor);
  void choose_element(std::int64_t index);
  [[nodiscard]] std::shared_ptr<const values::Run> known_run(const RunKey& key);
  // Starts whatever is still missing.
  void advance();
  void simulate(const RunKey& key);
  void prepare(const values::SheetRequest& request);
  void show_nothing(const QString& why);
  void draw();
  void draw_heat_map();
  void draw_element();
  [[nodiscard]] QString summary() const;
  [[nodiscard]] values::Quantity shown_quantity() const;

  values::InputBar* input_bar_;
  values::TensorList* tensors_;
  QComboBox* choice_;
  QComboBox* quantity_;
  QLabel* summary_;
  QSplitter* splitter_;
  QTabWidget* pictures_;
  Grid* grid_;
  values::HeatMap* heat_map_;
  QSpinBox* plane_;
  values::HistogramChart* histogram_;
  values::TracePane* trace_;

  std::shared_ptr<const Graph> listed_graph_;
  OperationRef listed_operation_;
  bool has_state_ = false;
  TensorRef tensor_;
  std::int64_t element_ = -1;
  Inputs inputs_;
  std::size_t first_frame_ = 0;                                              // the state is fresh before it
  std::vector<std::pair<RunKey, std::shared_ptr<const values::Run>>> runs_;  // the last used comes last
  RunKey running_;
  std::shared_ptr<const values::SheetRequest> requested_;
  std::shared_ptr<const values::Sheet> sheet_;
};

}  // namespace npuscope::window
