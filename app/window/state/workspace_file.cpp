#include "window/state/workspace_file.h"

#include <QDir>

#include "base/error.h"
#include "base/text.h"
#include "ethosu/config_file.h"
#include "session/plugins/added_passes.h"
#include "window/state/saved_workspace.h"
#include "window/state/sequence.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

void change_paths(SavedWorkspace& saved, const std::function<QString(const QString&)>& change) {
  const auto apply = [&](std::string& path) {
    if (!path.empty() && !path.starts_with(":/") && path != ethosu::built_in_config) {
      path = change(to_qt(path)).toStdString();
    }
  };
  apply(saved.model);
  apply(saved.baseline);
  std::ranges::for_each(saved.inputs, apply);
  std::ranges::for_each(saved.options.config_files, apply);
}

SavedWorkspace read_saved(const QString& path) {
  QFile file(path);
  require(file.open(QIODevice::ReadOnly), "it cannot be opened: {}", file.errorString().toStdString());
  SavedWorkspace saved = parse_workspace(bytes_of(file.read(SavedWorkspace::most_bytes + 1).toStdString()));
  change_paths(saved, [folder = QFileInfo(path).absoluteDir()](const QString& name) {
    return QDir::cleanPath(folder.absoluteFilePath(name));
  });
  return saved;
}

std::vector<std::string> file_names_of(const std::vector<std::string>& paths) {
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::string& path : paths) {
    names.push_back(QFileInfo(to_qt(path)).fileName().toStdString());
  }
  return names;
}

// The plugins that the user has loaded stay, and no other is added.
Options with_users_plugins(const SavedWorkspace& saved, const Workspace& workspace) {
  Options options = saved.options;
  options.plugins = workspace.options().plugins;
  return saved.plugin_names.empty() ? options : plugins::with_plugins(options, options.plugins);
}

void warn_of_absent_plugins(Workspace& workspace, const SavedWorkspace& saved) {
  const std::vector<std::string> loaded = file_names_of(workspace.options().plugins);
  std::vector<std::string> warnings;
  for (const std::string& name : saved.plugin_names) {
    if (std::ranges::count(loaded, name) == 0) {
      warnings.push_back(
          fmt::format("the workspace was saved with the plugin '{}', which only you can load, with File > Load Plugin",
                      abbreviated(name)));
    }
  }
  if (!warnings.empty()) {
    Compilation warned = *workspace.compilation();
    warned.warnings.insert(warned.warnings.begin(), warnings.begin(), warnings.end());
    workspace.adopt(std::make_shared<const Compilation>(std::move(warned)));
  }
}

// The model may have changed since, and whatever it no longer has is left out.
void restore_place(Workspace& workspace, const SavedWorkspace& saved) {
  const std::span<const Stage> stages = workspace.compilation()->stages();
  if (const auto stage = std::ranges::find(stages, saved.pass, &Stage::pass); stage != stages.end()) {
    workspace.go_to_step(stage - stages.begin());
    workspace.go_to({workspace.step(), saved.rewrite});
  }
  Selection selection;
  const Scene& scene = workspace.scene();
  for (const Graph* graph : {scene.before.get(), scene.after.get()}) {
    for (const OperationRef& operation : graph != nullptr ? graph->operations : Operations()) {
      selection.operation = operation->id == saved.operation ? operation : selection.operation;
    }
  }
  for (const TensorRef& tensor : saved.tensor ? scene.after->tensors() : Tensors()) {
    selection.tensor = tensor->id == saved.tensor ? tensor : selection.tensor;
  }
  if (saved.command && *saved.command < workspace.compilation()->timeline.entries.size()) {
    selection.command = saved.command;
  }
  workspace.select(selection);
  workspace.set_budget({saved.max_sram, saved.max_flash});
  Inputs inputs = saved.inputs.empty() ? Inputs::seeded(to_qt(saved.seed).toULongLong()) : workspace.inputs();
  inputs.frame = inputs.given.empty() ? saved.frame : std::min<std::size_t>(saved.frame, inputs.given.size() - 1);
  workspace.use_inputs(inputs);
  Q_EMIT workspace.view_wanted(to_qt(saved.view));
}

}  // namespace

bool is_workspace_file(const QString& path) {
  QFile file(path);
  return path.endsWith(".npuscope") || (QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) &&
                                        file.peek(1) == "{" && file.read(4096).contains(SavedWorkspace::format_name));
}

QByteArray workspace_file(const Workspace& workspace, const QString& view, const QString& path) {
  const Selection& selection = workspace.selection();
  SavedWorkspace saved{.model = workspace.path().toStdString(),
                       .options = workspace.options(),
                       .pass = workspace.compilation()->stages()[workspace.step()].pass,
                       .rewrite = workspace.position().rewrite,
                       .view = view.toStdString(),
                       .seed = std::to_string(workspace.inputs().seed),
                       .frame = static_cast<std::int64_t>(workspace.inputs().frame),
                       .operation = selection.operation ? std::optional(selection.operation->id) : std::nullopt,
                       .tensor = selection.tensor ? std::optional(selection.tensor->id) : std::nullopt,
                       .command = selection.command,
                       .max_sram = workspace.budget().sram,
                       .max_flash = workspace.budget().flash,
                       .plugin_names = file_names_of(workspace.options().plugins)};
  std::ranges::transform(workspace.inputs().paths, std::back_inserter(saved.inputs), &QString::toStdString);
  // A pinned compilation has no file of its own.
  if (const CompilationRef& baseline = workspace.baseline();
      baseline && baseline->session.name() != workspace.compilation()->session.name() &&
      QFile::exists(to_qt(baseline->session.name()))) {
    saved.baseline = baseline->session.name();
  }
  change_paths(saved, [folder = QFileInfo(path).absoluteDir()](const QString& name) {
    return folder.relativeFilePath(QFileInfo(name).absoluteFilePath());
  });
  return QByteArray::fromStdString(workspace_text(saved));
}

void restore_workspace(Workspace& workspace, const QString& path) {
  const QString failure = Workspace::tr("The workspace cannot be opened.");
  try {
    const SavedWorkspace saved = at(path.toStdString(), [&] { return read_saved(path); });
    workspace.open_with(to_qt(saved.model), with_users_plugins(saved, workspace));
    const auto load_files = [&workspace, saved] {
      QStringList paths;
      std::ranges::transform(saved.inputs, std::back_inserter(paths),
                             [](const std::string& name) { return to_qt(name); });
      if (!paths.empty()) {
        workspace.load_inputs(paths);
      }
      if (!saved.baseline.empty()) {
        workspace.load_baseline(to_qt(saved.baseline));
      }
    };
    // The place comes first, so that a missing input file loses nothing else, and again for the frame.
    const auto place = [&workspace, saved] { restore_place(workspace, saved); };
    const auto warn = [&workspace, saved] { warn_of_absent_plugins(workspace, saved); };
    // If the opening is cancelled, or another file takes its place, none of this applies.
    const auto openings = std::make_shared<int>(0);
    const auto if_opened = [openings, &workspace, model = to_qt(saved.model)](const std::function<void()>& step) {
      return [=, &workspace] {
        if (*openings == 1 && workspace.path() == model) {
          step();
        }
      };
    };
    QObject::connect(
        &workspace, &Workspace::opened,
        new Sequence(workspace, failure, {if_opened(warn), if_opened(place), if_opened(load_files), if_opened(place)}),
        [openings] { ++*openings; });
  } catch (const InputError& error) {
    Q_EMIT workspace.failed(failure, error.what());
  }
}

}  // namespace npuscope::window
