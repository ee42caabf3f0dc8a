#include "window/views/view.h"

#include "window/widgets/plain_text.h"

namespace npuscope::window {

View::View(const char* name, Workspace& workspace)
    : workspace_(workspace), message_(plain_label("message")), content_(new QVBoxLayout) {
  setObjectName(name);
  message_->setAlignment(Qt::AlignCenter);
  message_->setMargin(30);
  message_->setText(tr("No model is open. Choose File > Open, or drop a .tflite file here."));
  addWidget(message_);
  auto* page = new QWidget;
  page->setLayout(content_);
  content_->setContentsMargins(6, 6, 6, 6);
  addWidget(page);
  for (const auto signal : {&Workspace::compilation_changed, &Workspace::step_changed, &Workspace::selection_changed,
                            &Workspace::inputs_changed, &Workspace::budget_changed, &Workspace::baseline_changed}) {
    connect(&workspace, signal, this, &View::refresh);
  }
}

QString View::why_unfinished() const {
  if (loaded_->has_run_all()) {
    return {};
  }
  return loaded_->failure.empty()
             ? tr("The passes have not run yet.")
             : tr("The compilation stopped before this was made.\n\n%1").arg(to_qt(loaded_->failure));
}

void View::show_message(const QString& text) {
  message_->setText(text);
  setCurrentIndex(text.isEmpty() ? 1 : 0);
}

void View::showEvent(QShowEvent* /*event*/) { refresh(); }

void View::refresh() {
  if (!isVisible() || !workspace_.compilation()) {
    return;
  }
  if (loaded_ != workspace_.compilation()) {
    loaded_ = workspace_.compilation();
    const QString why_empty = load();
    has_content_ = why_empty.isEmpty();
    show_message(why_empty);
  }
  if (has_content_) {
    follow();
  }
}

}  // namespace npuscope::window
