#include "window/views/values_view.h"

#include <fmt/format.h>

#include <QHeaderView>
#include <cmath>

#include "analysis/provenance.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

QString simulating() { return ValuesView::tr("Simulating"); }

// Each row is one run of the last axis.
Grid::Content content_of(const std::shared_ptr<const TensorValues>& values, bool as_reals, const QColor& paper) {
  const Shape shape = extended(values->tensor->shape(), std::max<std::size_t>(values->tensor->rank(), 1));
  const std::int64_t columns = std::max<std::int64_t>(shape.back(), 1);
  const Shape leading(shape.begin(), shape.end() - 1);
  const auto cell = [=](int row, int column) {
    const std::int64_t index = row * columns + column;
    const bool is_whole = !as_reals && is_integer(values->tensor->element());
    return is_whole ? QString::number(values->stored[index], 'f', 0) : QString::number(values->real(index), 'g', 5);
  };
  const auto fill = [=](int row, int column) {
    const double share = (values->stored[row * columns + column] - values->lowest) / (values->highest - values->lowest);
    return colours::tinted(paper, colours::sky, std::isfinite(share) ? static_cast<float>(share) : 0);
  };
  return {.rows = static_cast<int>(std::ssize(values->stored) / columns),
          .columns = static_cast<int>(columns),
          .cell = cell,
          .column_title = [](int column) { return QString::number(column); },
          .row_title =
              [leading](int row) {
                return to_qt(shape_text(coordinates_of(row, leading))).chopped(1) + (leading.empty() ? "·]" : ",·]");
              },
          .fill = fill};
}

}  // namespace

ValuesView::ValuesView(Workspace& workspace) : View("values", workspace), summary_(plain_label("values_summary")) {
  choice_->setObjectName("tensor_choice");
  choice_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  as_reals_->setText(tr("Real values"));
  auto* row = new QHBoxLayout;
  row->addWidget(choice_, 1);
  row->addWidget(as_reals_);
  content().addLayout(row);
  content().addWidget(summary_);
  content().addWidget(grid_, 1);
  connect(choice_, &QComboBox::activated, this, &ValuesView::simulate);
  connect(as_reals_, &QCheckBox::toggled, this, &ValuesView::draw);
}

QString ValuesView::load() {
  workspace().background().abandon(simulating());
  tensors_.clear();
  return {};
}

void ValuesView::follow() {
  const Selection& selection = workspace().selection();
  std::size_t stage = workspace().step();
  Tensors tensors;
  QStringList titles;
  const auto offer = [&](const QString& role, const Tensors& offered) {
    for (const TensorRef& tensor : offered) {
      if (tensor) {
        tensors.push_back(tensor);
        titles << role.arg(to_qt(tensor->label() + " " + type_text(tensor->type)));
      }
    }
  };
  if (selection.operation) {
    stage = stage_holding(compilation().stages(), selection.operation, stage).value_or(stage);
    offer(tr("Output %1"), selection.operation->outputs);
    offer(tr("Input %1"), selection.operation->inputs);
  } else {
    offer(tr("The model's output %1"), compilation().graph(stage).outputs);
    offer(tr("The model's input %1"), compilation().graph(stage).inputs);
  }
  if (tensors.empty()) {
    tensors_.clear();
    show_message(tr("The selection has no tensors."));
    return;
  }
  const auto wanted = selection.tensor ? std::ranges::find(tensors, selection.tensor->id, &Tensor::id) : tensors.end();
  const int index = wanted == tensors.end() ? 0 : static_cast<int>(wanted - tensors.begin());
  const bool is_new = tensors != tensors_ || (wanted != tensors.end() && index != choice_->currentIndex());
  if (is_new) {
    choice_->clear();
    choice_->addItems(titles);
    choice_->setCurrentIndex(index);
    tensors_ = std::move(tensors);
  }
  if (is_new || stage != stage_ || simulated_inputs_ != workspace().inputs()) {
    stage_ = stage;
    simulate();
  }
}

void ValuesView::simulate() {
  simulated_inputs_ = workspace().inputs();
  values_ = nullptr;
  grid_->set_content({});
  summary_->setText(tr("Simulating…"));
  show_message({});
  const auto work = [this, model = shared_compilation(), stage = stage_, inputs = workspace().inputs(),
                     tensor = tensors_[choice_->currentIndex()]](const Progress& progress) {
    const Module& module = model->stages()[stage].step.module;
    return [this, result = std::make_shared<const TensorValues>(
                      tensor_values(module, tensor, inputs.values_for(module.main()), progress))] {
      values_ = result;
      draw();
    };
  };
  workspace().background().start(simulating(), work, [this](const QString& why) {
    summary_->setText(tr("There are no values to show. %1").arg(why));
  });
}

void ValuesView::draw() {
  if (!values_) {
    return;
  }
  const Tensor& tensor = *values_->tensor;
  QString summary =
      tensor.constant
          ? tr("A constant.")
          : tr("After %1, from %2.").arg(to_qt(compilation().stages()[stage_].pass), workspace().inputs().description);
  summary += to_qt(
      fmt::format(" Stored values run from {:.10g} (pale) to {:.10g} (blue).", values_->lowest, values_->highest));
  if (is_quantized(tensor.element())) {
    summary += tr(" %1 of %2 are at an end of the type's range.").arg(values_->saturated).arg(tensor.size());
  }
  summary_->setText(summary + tr(" Columns are the last axis."));
  const bool is_short = !as_reals_->isChecked() && size_of(tensor.element()) <= 2;
  grid_->horizontalHeader()->setDefaultSectionSize(
      fontMetrics().horizontalAdvance(is_short ? "-00000" : "-00000000000") + 10);
  grid_->set_content(content_of(values_, as_reals_->isChecked(), palette().base().color()));
}

}  // namespace npuscope::window
