#pragma once

#include <QLabel>

#include "window/views/values/sheet.h"
#include "window/widgets/grid.h"

namespace npuscope::window::values {

// The steps that made one element, and the input elements that it came from.
class TracePane : public QWidget {
 public:
  TracePane();

  // `sheet` may be null, and `index` -1.
  void show_element(const Sheet* sheet, std::int64_t index);
  [[nodiscard]] bool has_steps() const { return !steps_->isHidden(); }

  // The user wants to go on back to this input element.
  std::function<void(const TensorRef& tensor, std::int64_t index)> on_follow;

 private:
  void show_trace(const std::shared_ptr<const ElementTrace>& trace);

  QLabel* heading_;
  Grid* steps_ = new Grid("trace_steps");
  Grid* terms_ = new Grid("trace_terms");
  Tensors operands_;
  std::shared_ptr<const ElementTrace> trace_;
};

}  // namespace npuscope::window::values
