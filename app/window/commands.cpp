#include "window/commands.h"

#include <QMenuBar>
#include <QPushButton>
#include <QStyle>
#include <QToolBar>

#include "base/error.h"
#include "base/text.h"
#include "session/plugins/added_passes.h"
#include "window/panels/folder_exports.h"
#include "window/panels/options_dialog.h"
#include "window/panels/target_chooser.h"
#include "window/state/saving.h"
#include "window/state/workspace_file.h"
#include "window/widgets/file_dialogs.h"
#include "window/widgets/plain_text.h"
#include "window/widgets/theme.h"

namespace npuscope::window {

Commands::Commands(QMainWindow& window, const QTabWidget& views, Workspace& workspace, Stepper& stepper, Files& files)
    : QObject(&window), window_(window), views_(views), workspace_(workspace), stepper_(stepper), files_(files) {
  add_file_menu();
  add_run_menu();
  add_toolbar();
  connect(&workspace, &Workspace::compilation_changed, this, &Commands::enable_what_applies);
  connect(&workspace, &Workspace::selection_changed, this, &Commands::enable_what_applies);
  connect(&workspace, &Workspace::step_changed, this, &Commands::enable_what_applies);
  connect(&workspace.background(), &Background::activities_changed, this, &Commands::enable_what_applies);
  connect(&workspace, &Workspace::exported, this, &Commands::tell_of_export);
  connect(&workspace, &Workspace::verified, this, [this](bool quietly) {
    if (workspace_.verification() && (!quietly || workspace_.verification()->breach)) {
      tell_of_verification();
    }
  });
  enable_what_applies();
}

QAction* Commands::add(QMenu& menu, const char* name, const QString& text, const QKeySequence& keys,
                       const std::function<void()>& command) {
  QAction* action = menu.addAction(text, keys, this, command);
  action->setObjectName(name);
  action->setToolTip(keys.isEmpty()
                         ? action->iconText()
                         : QString("%1 (%2)").arg(action->iconText(), keys.toString(QKeySequence::NativeText)));
  return actions_[name] = action;
}

void Commands::add_switch(QMenu& menu, const char* name, const QString& text, bool Stepper::Settings::* setting) {
  QAction* action = add(menu, name, text, {}, [this, setting] {
    Stepper::Settings settings = stepper_.settings();
    settings.*setting = !(settings.*setting);
    stepper_.set(settings);
  });
  action->setCheckable(true);
  action->setChecked(stepper_.settings().*setting);
  connect(&stepper_, &Stepper::settings_changed, action,
          [this, action, setting] { action->setChecked(stepper_.settings().*setting); });
}

void Commands::add_file_menu() {
  QMenu& menu = *window_.menuBar()->addMenu(tr("&File"));
  add(menu, "open", tr("&Open…"), QKeySequence::Open, [this] { ask_for_model(); });
  QMenu* recent = menu.addMenu(tr("Open Re&cent"));
  recent->setObjectName("recent");
  const auto list_recent = [this, recent] {
    for (QAction* action : recent->actions()) {
      recent->removeAction(action);
      action->deleteLater();
    }
    for (const QString& path : Files::recent()) {
      recent->addAction(QString(path).replace('&', "&&"), this, [this, path] { files_.open(path); });
    }
    recent->setEnabled(!recent->isEmpty());
  };
  list_recent();
  connect(&files_, &Files::recent_changed, this, list_recent);
  add(menu, "open_example", tr("Open the E&xample"), {}, [this] { workspace_.open_example(); });
  add(menu, "reload", tr("&Reload"), tr("Ctrl+R"), [this] { workspace_.reload(); });
  add(menu, "save_workspace", tr("Save &Workspace…"), QKeySequence::Save, [this] {
    ask_for_name(window_, workspace_, tr("Save the Workspace"), {tr("Workspaces (*.npuscope)")},
                 workspace_.name_with(".npuscope"), [this](const QString& path) { save_workspace(path); });
  });
  menu.addSeparator();
  add(menu, "load_inputs", tr("Load &Inputs…"), tr("Ctrl+I"), [this] { ask_for_inputs(window_, workspace_); });
  add(menu, "seed_inputs", tr("Use &Seeded Inputs"), {}, [this] { workspace_.use_inputs(Inputs::seeded()); });
  menu.addSeparator();
  add(menu, "load_plugin", tr("Load &Plugin…"), {}, [this] {
    ask_to_open(window_, workspace_, tr("Load a Plugin, and Run Its Code"), {tr("Shared libraries (*.so)")}, false,
                [this](const QStringList& paths) {
                  Options options = workspace_.options();
                  options.plugins.push_back(native(paths.front()));
                  workspace_.compile_for(options);
                });
  });
  add(menu, "unload_plugins", tr("Stop &Using Plugins"), {},
      [this] { workspace_.compile_for(plugins::with_plugins(workspace_.options(), {})); });
  menu.addSeparator();
  add(menu, "export", tr("&Export…"), tr("Ctrl+E"), [this] {
    const bool is_tosa = workspace_.compilation()->session.options().target == Options::Target::tosa;
    ask_for_name(window_, workspace_, is_tosa ? tr("Export as TOSA") : tr("Export the Compiled Model"),
                 {is_tosa ? tr("TOSA flatbuffers (*.tosa)") : tr("TensorFlow Lite models (*.tflite)")},
                 workspace_.name_with(is_tosa ? ".tosa" : "_vela.tflite"),
                 [this](const QString& path) { workspace_.export_to(path); });
  });
  add(menu, "export_firmware", tr("Export for &Firmware…"), tr("Ctrl+Shift+E"),
      [this] { export_firmware(window_, workspace_); });
  menu.addSeparator();
  add(menu, "quit", tr("&Quit"), tr("Ctrl+Q"), [this] { window_.close(); });
}

void Commands::add_run_menu() {
  QMenu& menu = *window_.menuBar()->addMenu(tr("&Run"));
  add(menu, "first", tr("Fir&st"), tr("Shift+F5"), [this] { workspace_.go_to_step(0); });
  add(menu, "back", tr("&Back"), tr("F9"), [this] { stepper_.back(); });
  add(menu, "forward", tr("&Forward"), tr("F10"), [this] { stepper_.forward(); });
  add(menu, "next_rewrite", tr("Next Re&write"), tr("F11"), [this] {
    stepper_.next_rewrite();
  })->setIconText(tr("Rewrite"));
  add(menu, "previous_rewrite", tr("&Previous Rewrite"), tr("Shift+F11"), [this] { stepper_.previous_rewrite(); });
  add(menu, "next_change", tr("To the &Next Pass That Changes the Graph"), tr("F8"),
      [this] { stepper_.next_change(); });
  add(menu, "run_to_end", tr("Run to the &End, or to a Break"), tr("F5"), [this] {
    stepper_.run();
  })->setIconText(tr("Run"));
  menu.addSeparator();
  add_switch(menu, "break_on_selection", tr("Break When a Pass &Touches the Selected Operator"),
             &Stepper::Settings::breaks_on_selection);
  add_switch(menu, "break_on_number", tr("Break When a N&umber Changes"), &Stepper::Settings::breaks_on_number);
  menu.addSeparator();
  add(menu, "verify", tr("&Verify"), tr("F7"), [this] { workspace_.verify(); });
  add(menu, "options", tr("Target &Options…"), tr("Ctrl+T"), [this] {
    ask_for_options(window_, workspace_);
  })->setIconText(tr("More…"));
  add(menu, "expose", tr("E&xpose the Selected Tensor as an Output"), {}, [this] {
    Options options = workspace_.options();
    options.expose.push_back("#" + std::to_string(exposable_tensor()->id));
    workspace_.compile_for(options);
  });
  add(menu, "compile", tr("&Compile Again"), {}, [this] { workspace_.compile_for(workspace_.options()); });
}

void Commands::add_toolbar() {
  QToolBar& bar = *window_.addToolBar(tr("Toolbar"));
  bar.setObjectName("toolbar");
  bar.setMovable(false);
  bar.setIconSize({16, 16});
  bar.setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  const auto put = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) {
      bar.addAction(actions_.at(name));
    }
  };
  put({"open"});
  bar.addSeparator();
  bar.addWidget(new TargetChooser(workspace_));
  put({"options"});
  bar.addSeparator();
  put({"first", "back", "forward", "next_rewrite", "run_to_end"});
  bar.addSeparator();
  put({"verify", "export"});
  draw_icons();
}

void Commands::draw_icons() {
  for (const auto& [name, icon] :
       {std::pair("open", QStyle::SP_DialogOpenButton), std::pair("verify", QStyle::SP_DialogApplyButton),
        std::pair("export", QStyle::SP_DialogSaveButton)}) {
    actions_.at(name)->setIcon(window_.style()->standardIcon(icon));
  }
  for (const auto& [name, icon] :
       {std::pair("first", QStyle::SP_MediaSkipBackward), std::pair("back", QStyle::SP_MediaSeekBackward),
        std::pair("forward", QStyle::SP_MediaSeekForward), std::pair("next_rewrite", QStyle::SP_MediaPlay),
        std::pair("run_to_end", QStyle::SP_MediaSkipForward)}) {
    actions_.at(name)->setIcon(tinted_icon(icon));
  }
}

// The result of the last imported operator that the selected operation stands for.
TensorRef Commands::exposable_tensor() const {
  const OperationRef& selected = workspace_.selection().operation;
  if (!selected || selected->origins.empty()) {
    return nullptr;
  }
  const Graph& graph = workspace_.compilation()->graph(0);
  const auto source = std::ranges::find(graph.operations, std::ranges::max(selected->origins), &Operation::id);
  const TensorRef tensor =
      source == graph.operations.end() || (*source)->outputs.empty() ? nullptr : (*source)->output();
  return std::ranges::count(graph.outputs, tensor) > 0 ? nullptr : tensor;
}

void Commands::enable_what_applies() {
  const Compilation* model = workspace_.compilation().get();
  const bool is_source = model != nullptr && !model->session.is_compiled_file() && !workspace_.is_compiling();
  const auto enable = [&](std::initializer_list<const char*> names, bool applies) {
    for (const char* name : names) {
      actions_.at(name)->setEnabled(applies);
    }
  };
  enable({"reload", "load_inputs", "seed_inputs", "save_workspace", "options", "load_plugin"}, model != nullptr);
  enable({"unload_plugins"}, model != nullptr && !workspace_.options().plugins.empty());
  enable({"first", "back", "previous_rewrite"}, workspace_.step() > 0);
  enable({"forward", "next_rewrite", "next_change", "run_to_end"},
         model != nullptr && (workspace_.step() + 1 < model->stages().size() || workspace_.position().rewrite));
  enable({"compile"}, is_source);
  enable({"expose"}, is_source && exposable_tensor() != nullptr);
  enable({"verify", "export"}, is_source && model->has_run_all());
  enable({"export_firmware"}, model != nullptr && !workspace_.is_compiling() && model->summary);
}

void Commands::ask_for_model() {
  ask_to_open(window_, workspace_, tr("Open"),
              {tr("Models, compiled files and workspaces (*.tflite *.tosa *.mlir *.pte *.npz *.npuscope)")}, false,
              [this](const QStringList& paths) { files_.open(paths.front()); });
}

void Commands::save_workspace(const QString& path) {
  try {
    // An earlier workspace is the one input that this is meant to replace.
    QStringList inputs = workspace_.files_read();
    inputs.removeIf(is_workspace_file);
    write_output(path, workspace_file(workspace_, views_.currentWidget()->objectName(), path), inputs);
    workspace_.note_files("workspace", {path});
    files_.remember(path);
  } catch (const InputError& error) {
    Q_EMIT workspace_.failed(tr("Nothing was saved."), error.what());
  }
}

void Commands::tell_of_export(const QString& path) {
  const Compilation& model = *workspace_.compilation();
  const bool is_tosa = model.session.options().target == Options::Target::tosa;
  show_dialog(
      &window_, model.warnings.empty() ? QMessageBox::Information : QMessageBox::Warning,
      tr("Exported for %1 to %2").arg(is_tosa ? QString("TOSA") : to_qt(model.session.accelerator().name), path),
      bullets(model.warnings).join('\n'));
}

void Commands::tell_of_verification() {
  const Verification& verification = *workspace_.verification();
  if (const std::optional<Breach>& breach = verification.breach) {
    workspace_.select({breach->operation ? breach->operation : breach->source});
    workspace_.go_to_pass(breach->pass);
    auto* box = new QMessageBox(QMessageBox::Critical, "npuscope", {}, QMessageBox::Ok, &window_);
    box->setTextFormat(Qt::PlainText);
    box->setText(tr("The pass %1 broke its promise.\n\n%2").arg(to_qt(breach->pass), to_qt(breach->message)));
    box->setTextInteractionFlags(Qt::TextSelectableByMouse);
    box->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* button = box->addButton(tr("Save a Reproducer…"), QMessageBox::ActionRole);
    button->setObjectName("reproduce_breach");
    box->setEscapeButton(QMessageBox::Ok);
    // Queued, so that the box has closed before the next dialog opens.
    connect(
        button, &QPushButton::clicked, this, [this] { save_reproducer_of_breach(window_, workspace_); },
        Qt::QueuedConnection);
    box->open();
    return;
  }
  QString details = tr("Every pass and the command stream were simulated on %1. ").arg(workspace_.inputs().description);
  details += verification.exact
                 ? tr("All of them equal TFLite Micro's reference arithmetic bit for bit.")
                 : tr("Some rewrites are not exact, and stayed within the bounds that the warnings give.");
  if (!verification.not_checked.empty()) {
    details += tr("\n\nThese cannot be simulated, so seeded values stood in for their results:\n") +
               bullets(verification.not_checked).join('\n');
  }
  show_dialog(&window_, QMessageBox::Information, tr("Every pass kept its promise."), details);
}

}  // namespace npuscope::window
