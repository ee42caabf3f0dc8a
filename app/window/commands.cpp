#include "window/commands.h"

#include <QMenuBar>
#include <QStyle>
#include <QToolBar>

#include "base/text.h"
#include "window/panels/target_chooser.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

QString first_few(const std::vector<std::string>& lines) {
  constexpr std::size_t most = 5;
  QStringList shown;
  for (const std::string& line : std::span(lines).first(std::min(lines.size(), most))) {
    shown << "• " + to_qt(line);
  }
  if (lines.size() > most) {
    shown << Commands::tr("and %1 more").arg(lines.size() - most);
  }
  return shown.join('\n');
}

}  // namespace

Commands::Commands(QMainWindow& window, Workspace& workspace)
    : QObject(&window), window_(window), workspace_(workspace) {
  add_file_menu();
  add_run_menu();
  add_toolbar();
  connect(&workspace, &Workspace::compilation_changed, this, &Commands::enable_what_applies);
  connect(&workspace, &Workspace::step_changed, this, &Commands::enable_what_applies);
  connect(&workspace.background(), &Background::activities_changed, this, &Commands::enable_what_applies);
  connect(&workspace, &Workspace::exported, this, &Commands::tell_of_export);
  connect(&workspace, &Workspace::verified, this, [this](bool quietly) {
    if (!quietly || workspace_.verification()->breach) {
      tell_of_verification();
    }
  });
  enable_what_applies();
}

QAction* Commands::add(QMenu& menu, const char* name, const QString& text, const QKeySequence& keys,
                       const std::function<void()>& command) {
  QAction* action = menu.addAction(text, keys, this, command);
  action->setObjectName(name);
  action->setToolTip(QString("%1 (%2)").arg(action->iconText(), keys.toString(QKeySequence::NativeText)));
  return actions_[name] = action;
}

void Commands::add_file_menu() {
  QMenu& menu = *window_.menuBar()->addMenu(tr("&File"));
  add(menu, "open", tr("&Open…"), QKeySequence::Open, [this] { ask_for_model(); });
  add(menu, "open_example", tr("Open the E&xample"), {}, [this] { workspace_.open_example(); });
  add(menu, "reload", tr("&Reload"), tr("Ctrl+R"), [this] { workspace_.reload(); });
  menu.addSeparator();
  add(menu, "load_inputs", tr("Load &Inputs…"), tr("Ctrl+I"), [this] { ask_for_inputs(); });
  add(menu, "seed_inputs", tr("Use &Seeded Inputs"), {}, [this] { workspace_.use_inputs(Inputs::seeded()); });
  menu.addSeparator();
  add(menu, "export", tr("&Export…"), tr("Ctrl+E"), [this] { ask_where_to_export(); });
  menu.addSeparator();
  add(menu, "quit", tr("&Quit"), tr("Ctrl+Q"), [this] { window_.close(); });
}

void Commands::add_run_menu() {
  QMenu& menu = *window_.menuBar()->addMenu(tr("&Run"));
  add(menu, "first", tr("Fir&st"), tr("Shift+F5"), [this] { workspace_.go_to_step(0); });
  add(menu, "back", tr("&Back"), tr("F9"), [this] { workspace_.go_to_step(workspace_.step() - 1); });
  add(menu, "forward", tr("&Forward"), tr("F10"), [this] { workspace_.go_to_step(workspace_.step() + 1); });
  add(menu, "next_change", tr("To the &Next Pass That Changes the Graph"), tr("F8"), [this] {
    const std::vector<GraphDiff>& diffs = workspace_.compilation()->diffs;
    const auto next = std::find_if_not(diffs.begin() + static_cast<std::ptrdiff_t>(workspace_.step()) + 1,
                                       diffs.end() - 1, std::mem_fn(&GraphDiff::empty));
    workspace_.go_to_step(next - diffs.begin());
  });
  add(menu, "run_to_end", tr("Run to &End"), tr("F5"),
      [this] { workspace_.go_to_step(workspace_.compilation()->stages().size() - 1); });
  menu.addSeparator();
  add(menu, "verify", tr("&Verify"), tr("F7"), [this] { workspace_.verify(); });
  add(menu, "compile", tr("&Compile Again"), {}, [this] { workspace_.compile_for(workspace_.options()); });
}

void Commands::add_toolbar() {
  QToolBar& bar = *window_.addToolBar(tr("Toolbar"));
  bar.setObjectName("toolbar");
  bar.setMovable(false);
  bar.setIconSize({16, 16});
  bar.setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  const auto put = [&](const char* name, QStyle::StandardPixmap icon) {
    actions_.at(name)->setIcon(window_.style()->standardIcon(icon));
    bar.addAction(actions_.at(name));
  };
  put("open", QStyle::SP_DialogOpenButton);
  bar.addSeparator();
  bar.addWidget(new TargetChooser(workspace_));
  bar.addSeparator();
  put("first", QStyle::SP_MediaSkipBackward);
  put("back", QStyle::SP_MediaSeekBackward);
  put("forward", QStyle::SP_MediaSeekForward);
  put("run_to_end", QStyle::SP_MediaSkipForward);
  bar.addSeparator();
  put("verify", QStyle::SP_DialogApplyButton);
  put("export", QStyle::SP_DialogSaveButton);
}

void Commands::enable_what_applies() {
  const Compilation* model = workspace_.compilation().get();
  const bool is_source = model != nullptr && !model->session.is_compiled_file() && !workspace_.is_compiling();
  const auto enable = [&](std::initializer_list<const char*> names, bool applies) {
    for (const char* name : names) {
      actions_.at(name)->setEnabled(applies);
    }
  };
  enable({"reload", "load_inputs", "seed_inputs"}, model != nullptr);
  enable({"first", "back"}, workspace_.step() > 0);
  enable({"forward", "next_change", "run_to_end"}, model != nullptr && workspace_.step() + 1 < model->stages().size());
  enable({"compile"}, is_source);
  enable({"verify", "export"}, is_source && model->has_run_all());
}

QFileDialog* Commands::file_dialog(const QString& title, const QStringList& filters) {
  auto* dialog = new QFileDialog(
      &window_, title, workspace_.path().startsWith(':') ? QString() : QFileInfo(workspace_.path()).absolutePath());
  dialog->setNameFilters(filters + QStringList(tr("All files (*)")));
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  return dialog;
}

void Commands::ask_for_model() {
  QFileDialog* dialog = file_dialog(tr("Open a Model"), {tr("Models and compiled files (*.tflite *.pte *.npz)")});
  dialog->setFileMode(QFileDialog::ExistingFile);
  connect(dialog, &QFileDialog::fileSelected, &workspace_, &Workspace::open);
  dialog->open();
}

void Commands::ask_for_inputs() {
  QFileDialog* dialog =
      file_dialog(tr("Load Inputs: One File for Each, in the Model's Order"), {tr("Arrays (*.npy *.bin)")});
  dialog->setFileMode(QFileDialog::ExistingFiles);
  connect(dialog, &QFileDialog::filesSelected, &workspace_, &Workspace::load_inputs);
  dialog->open();
}

void Commands::ask_where_to_export() {
  QFileDialog* dialog = file_dialog(tr("Export the Compiled Model"), {tr("TensorFlow Lite models (*.tflite)")});
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix("tflite");
  dialog->selectFile(QFileInfo(to_qt(workspace_.compilation()->session.name())).completeBaseName() + "_vela.tflite");
  connect(dialog, &QFileDialog::fileSelected, &workspace_, &Workspace::export_to);
  dialog->open();
}

void Commands::tell_of_export(const QString& path) {
  const Compilation& model = *workspace_.compilation();
  show_dialog(&window_, model.warnings.empty() ? QMessageBox::Information : QMessageBox::Warning,
              tr("Exported for %1 to %2").arg(to_qt(model.session.accelerator().name), path),
              first_few(model.warnings));
}

void Commands::tell_of_verification() {
  const Verification& verification = *workspace_.verification();
  if (const std::optional<Breach>& breach = verification.breach) {
    workspace_.select({breach->operation ? breach->operation : breach->source});
    workspace_.go_to_pass(breach->pass);
    show_dialog(&window_, QMessageBox::Critical, tr("The pass %1 broke its promise.").arg(to_qt(breach->pass)),
                to_qt(breach->message));
    return;
  }
  QString details = tr("Every pass and the command stream were simulated on %1. ").arg(workspace_.inputs().description);
  details += verification.exact
                 ? tr("All of them equal TFLite Micro's reference arithmetic bit for bit.")
                 : tr("Some rewrites are not exact, and stayed within the bounds that the warnings give.");
  if (!verification.not_checked.empty()) {
    details += tr("\n\nThese cannot be simulated, so seeded values stood in for their results:\n") +
               first_few(verification.not_checked);
  }
  show_dialog(&window_, QMessageBox::Information, tr("Every pass kept its promise."), details);
}

}  // namespace npuscope::window
