#include "window/panels/target_chooser.h"

#include <QBoxLayout>
#include <utility>

#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr const char* tosa_choice = "TOSA";

// `current` may come from the user's own configuration file.
void offer(QComboBox& box, const std::vector<std::string>& names, const std::string& current) {
  box.clear();
  for (const std::string& name : names) {
    box.addItem(to_qt(name));
  }
  if (box.findText(to_qt(current)) < 0) {
    box.addItem(to_qt(current));
  }
  box.setCurrentText(to_qt(current));
}

}  // namespace

TargetChooser::TargetChooser(Workspace& workspace) : workspace_(workspace) {
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(4, 0, 4, 0);
  const auto add = [&](QComboBox* box, const char* name, const QString& meaning) {
    box->setObjectName(name);
    box->setToolTip(meaning);
    box->setAccessibleName(meaning);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    row->addWidget(box);
    connect(box, &QComboBox::activated, this, &TargetChooser::choose);
  };
  add(accelerator_, "accelerator", tr("Accelerator, or TOSA"));
  add(system_, "system_config", tr("System configuration"));
  add(memory_, "memory_mode", tr("Memory mode"));
  add(goal_, "optimise", tr("What to optimise"));
  goal_->addItems({"Performance", "Size"});
  setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  setEnabled(false);
  connect(&workspace, &Workspace::compilation_changed, this, &TargetChooser::show_target);
  // A choice that failed or was cancelled must not stay on show.
  connect(&workspace.background(), &Background::activities_changed, this, [this] {
    if (is_pending_ && !workspace_.is_compiling()) {
      show_target();
    }
  });
}

void TargetChooser::show_target() {
  is_pending_ = false;
  const Session& session = workspace_.compilation()->session;
  std::vector<std::string> accelerators;
  for (const ethosu::Accelerator& accelerator : ethosu::accelerators()) {
    accelerators.emplace_back(accelerator.name);
  }
  const bool is_tosa = session.options().target == Options::Target::tosa && !session.is_compiled_file();
  accelerators.emplace_back(tosa_choice);
  offer(*accelerator_, accelerators, is_tosa ? tosa_choice : std::string(session.accelerator().name));
  offer(*system_, ethosu::built_in_system_configs(session.accelerator()), session.memory_system().system_config);
  offer(*memory_, ethosu::built_in_memory_modes(session.accelerator()), session.memory_system().memory_mode);
  goal_->setCurrentIndex(static_cast<int>(session.options().optimise));
  goal_->setEnabled(!session.is_compiled_file() && !is_tosa);
  system_->setEnabled(!is_tosa);
  memory_->setEnabled(!is_tosa);
  setEnabled(true);
  accelerator_->setEnabled(!session.is_compiled_file());
}

void TargetChooser::choose() {
  const Session& session = workspace_.compilation()->session;
  Options options = session.options();
  if (!session.is_compiled_file()) {
    const bool is_tosa = accelerator_->currentText() == tosa_choice;
    const Options::Target target = is_tosa ? Options::Target::tosa : Options::Target::ethos_u;
    if (std::exchange(options.target, target) != target) {
      // Each target has passes of its own.
      options.disabled_passes.clear();
    }
    if (is_tosa) {
      workspace_.compile_for(options);
      is_pending_ = true;
      return;
    }
    options.accelerator = accelerator_->currentText().toStdString();
  }
  // U55 and U65 have different systems and modes, so a move between them takes the defaults.
  const bool is_same_family =
      ethosu::accelerator_named(accelerator_->currentText().toStdString()).is_u65 == session.accelerator().is_u65;
  if (!is_same_family) {
    options.system_config.clear();
    options.memory_mode.clear();
  }
  // What the user has not chosen stays a default, which suits whichever file is opened next.
  if (const std::string system = system_->currentText().toStdString();
      is_same_family && system != session.memory_system().system_config) {
    options.system_config = system;
  }
  if (const std::string mode = memory_->currentText().toStdString();
      is_same_family && mode != session.memory_system().memory_mode) {
    options.memory_mode = mode;
  }
  options.optimise = static_cast<Options::Goal>(goal_->currentIndex());
  workspace_.compile_for(options);
  is_pending_ = true;
}

}  // namespace npuscope::window
