#include "window/views/memory_view.h"

#include "analysis/provenance.h"
#include "base/text.h"
#include "window/widgets/colours.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {

MemoryView::MemoryView(Workspace& workspace) : View("memory", workspace), summary_(plain_label("memory_summary")) {
  content().addWidget(summary_);
  content().addWidget(arena_, 1);
  arena_->set_labels(tr("Task, in running order"), tr("Address in the arena (KiB)"));
  arena_->use_whole_x_ticks();
  connect(arena_, &Plot::box_clicked, this, &MemoryView::choose);
}

QString MemoryView::load() {
  if (compilation().session.is_compiled_file()) {
    return tr("This file needs an arena of %1. It does not say where the tensors inside its command streams lie.")
        .arg(to_qt(size_text(compilation().summary->arena_bytes)));
  }
  const Plan* plan = last_step().plan.get();
  if (plan == nullptr || !plan->arena_bytes) {
    return why_unfinished();
  }
  constexpr double kib = 1024;
  buffers_.clear();
  std::vector<Plot::Box> boxes;
  for (std::size_t i = 0; i < plan->buffers.size(); ++i) {
    if (const Buffer& buffer = plan->buffers[i]; !buffer.is_constant() && buffer.address) {
      const QRectF area(static_cast<double>(buffer.first_task), static_cast<double>(*buffer.address) / kib,
                        static_cast<double>(buffer.last_task - buffer.first_task + 1),
                        static_cast<double>(buffer.size) / kib);
      const bool is_at_top = round_up(*buffer.address + buffer.size, 16) >= *plan->arena_bytes;
      boxes.push_back({area, is_at_top ? colours::orange : colours::sky,
                       to_qt(size_text(buffer.size) + " " + buffer.owner->label())});
      buffers_.push_back(i);
    }
  }
  summary_->setText(tr("%1 share an arena of %2. Orange ones reach its top.")
                        .arg(to_qt(count_of(std::ssize(boxes), "buffer")), to_qt(size_text(*plan->arena_bytes))));
  arena_->set_boxes(std::move(boxes));
  return buffers_.empty() ? tr("This model needs no buffers in the arena.") : QString();
}

void MemoryView::choose(std::size_t box) {
  const TensorRef& owner = last_step().plan->buffers[buffers_[box]].owner;
  const Operations& operations = last_step().module.main().operations;
  const auto writer = std::ranges::find_if(operations, [&](const OperationRef& operation) {
    return std::ranges::count(operation->outputs, owner->id, &Tensor::id) > 0;
  });
  workspace().select(writer == operations.end() ? Selection{.tensor = owner} : Selection{*writer});
}

void MemoryView::follow() {
  const Selection& selection = workspace().selection();
  const OperationRef operation =
      selection.operation ? counterpart(last_step().module.main(), *selection.operation) : nullptr;
  const TensorRef tensor = operation && !operation->outputs.empty() ? operation->output() : selection.tensor;
  const std::map<int, Area>& areas = last_step().plan->areas;
  const auto area = tensor ? areas.find(tensor->id) : areas.end();
  const auto box = area == areas.end() ? buffers_.end() : std::ranges::find(buffers_, area->second.buffer);
  arena_->highlight(box == buffers_.end() ? std::vector<std::size_t>()
                                          : std::vector{static_cast<std::size_t>(box - buffers_.begin())});
}

}  // namespace npuscope::window
