#include "window/views/values/input_bar.h"

#include <QBoxLayout>
#include <QSignalBlocker>
#include <algorithm>

#include "window/widgets/file_dialogs.h"

namespace npuscope::window::values {
namespace {

constexpr int last_seeded_frame = 999;

}  // namespace

InputBar::InputBar(Workspace& workspace) : workspace_(workspace) {
  auto* load = new QPushButton(QObject::tr("Load Inputs…"));
  load->setObjectName("values_load");
  load->setToolTip(QObject::tr("A picture, a .npy file or raw bytes for each input. A leading axis holds frames."));
  seed_->setObjectName("values_seed");
  seed_->setRange(0, 99'999'999);
  seed_->setPrefix(QObject::tr("Seed "));
  seed_->setToolTip(QObject::tr("Setting a seed replaces any loaded inputs with seeded values."));
  frame_->setObjectName("values_frame");
  frame_->setPrefix(QObject::tr("Frame "));
  frame_->setToolTip(QObject::tr("Counts from 0. State carries over from the frames before this one."));
  reset_->setObjectName("values_reset");
  reset_->setText(QObject::tr("Reset State"));
  reset_->setToolTip(QObject::tr("Runs this frame from a fresh state. Go to an earlier frame to undo it."));
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->addWidget(load);
  for (QSpinBox* box : {seed_, frame_}) {
    box->setKeyboardTracking(false);
    row->addWidget(box);
  }
  row->addWidget(reset_);
  row->addStretch();

  connect(load, &QPushButton::clicked, this, [this] { ask_for_inputs(*this, workspace_); });
  connect(seed_, &QSpinBox::valueChanged, this, [this](int seed) { workspace_.use_inputs(Inputs::seeded(seed)); });
  connect(frame_, &QSpinBox::valueChanged, this, [this](int frame) {
    Inputs inputs = workspace_.inputs();
    inputs.frame = frame;
    workspace_.use_inputs(std::move(inputs));
  });
  connect(reset_, &QPushButton::clicked, this, [this] { on_reset(); });
}

void InputBar::follow(bool has_state) {
  const Inputs& inputs = workspace_.inputs();
  const QSignalBlocker quiet_seed(seed_);
  const QSignalBlocker quiet_frame(frame_);
  const auto given = static_cast<int>(inputs.given.size());
  // With state, even one frame is worth giving again and again.
  const bool is_endless = given == 0 || (given == 1 && has_state);
  seed_->setMinimum(given == 0 ? 0 : -1);
  seed_->setSpecialValueText(given == 0 ? QString() : QObject::tr("No seed"));
  seed_->setValue(given == 0 ? static_cast<int>(std::min<std::uint64_t>(inputs.seed, seed_->maximum())) : -1);
  frame_->setMaximum(is_endless ? last_seeded_frame : given - 1);
  frame_->setValue(static_cast<int>(inputs.frame));
  frame_->setVisible(has_state || given > 1 || inputs.frame > 0);
  reset_->setVisible(has_state);
  reset_->setEnabled(inputs.frame > 0);
}

}  // namespace npuscope::window::values
