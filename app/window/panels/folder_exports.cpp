#include "window/panels/folder_exports.h"

#include <QDir>
#include <QFileInfo>

#include "analysis/compare.h"
#include "base/text.h"
#include "session/firmware/kit.h"
#include "session/folder.h"
#include "session/reproducer/reproducer.h"
#include "window/widgets/file_dialogs.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

QString tr(const char* text) { return QObject::tr(text); }

struct Written {
  QString details;
  std::vector<std::string> warnings;
};

using WriteFolder = std::function<Written(const std::filesystem::path& folder, const Progress& progress)>;

void tell(QWidget& parent, const QString& folder, const Written& written) {
  const QStringList lines = QStringList(written.details) + bullets(written.warnings);
  show_dialog(&parent, written.warnings.empty() ? QMessageBox::Information : QMessageBox::Warning,
              tr("Wrote %1").arg(folder), lines.join('\n'));
}

// No dialog asks before these files are replaced, so they go into a folder that is new.
QString unused(const QString& path) {
  QString candidate = path;
  for (int number = 2; QFileInfo::exists(candidate); ++number) {
    candidate = QString("%1_%2").arg(path, QString::number(number));
  }
  return candidate;
}

void ask_and_write(QWidget& parent, Workspace& workspace, const QString& activity, const QString& ending,
                   const WriteFolder& write) {
  const QString name = workspace.name_with(ending);
  QWidget* window = parent.window();
  const auto make_in = [=, &workspace](const QStringList& places) {
    const auto work = [window, write, folder = unused(QDir(places.front()).filePath(name))](const Progress& progress) {
      return [window, folder, written = write(native(folder), progress)] { tell(*window, folder, written); };
    };
    workspace.background().start(
        activity, work, [&workspace](const QString& why) { Q_EMIT workspace.failed(tr("Nothing was written."), why); },
        [] {});
  };
  ask_for_folder(*window, workspace, tr("Choose Where to Make the Folder %1").arg(name), make_in);
}

void save_reproducer(QWidget& parent, Workspace& workspace,
                     const std::function<reproducer::Reproducer(const Progress&)>& make) {
  ask_and_write(parent, workspace, tr("Making a reproducer"), "_reproducer",
                [make](const std::filesystem::path& folder, const Progress& progress) {
                  const reproducer::Reproducer made = make(progress);
                  reproducer::write(folder, made);
                  return Written{tr("%1\n\nIn that folder, run:\n%2").arg(to_qt(made.summary), to_qt(made.command))};
                });
}

// Two sources that are equal may still be compiled to different numbers.
reproducer::Reproducer of_difference(const Compilation& model, const Compilation& baseline,
                                     const std::vector<Frame>& frames, const Progress& progress) {
  if (!model.flow && !baseline.flow &&
      compare_files(model.as_given(), baseline.as_given(), frames, progress).agrees()) {
    for (const Compilation* source : {&baseline, &model}) {
      const Step& last = source->stages().back().step;
      if (last.program && !compare_files(source->as_given(), source->as_compiled(), frames, progress).agrees()) {
        return reproducer::of_difference(
            source->session, Session("compiled", last.program->file, source->session.options()), frames, progress);
      }
    }
  }
  return model.flow ? reproducer::of_difference(baseline.session, model.session, frames, progress)
                    : reproducer::of_difference(model.session, baseline.session, frames, progress);
}

}  // namespace

void export_firmware(QWidget& parent, Workspace& workspace) {
  const firmware::Request request{
      .frames = workspace.inputs().given, .seed = workspace.inputs().seed, .max_flash = workspace.budget().flash};
  ask_and_write(
      parent, workspace, tr("Exporting for firmware"), "_firmware",
      [request, model = workspace.compilation()](const std::filesystem::path& folder, const Progress& progress) {
        const firmware::Kit kit = firmware::kit_of(model->session, request, progress);
        write_folder(folder, firmware::files_of(kit), {});
        return Written{tr("C sources for %1, with an arena of an estimated %2. %3.txt says how to use them.")
                           .arg(to_qt(kit.accelerator->name), to_qt(size_text(kit.arena_bytes())), to_qt(kit.prefix)),
                       kit.warnings};
      });
}

void save_reproducer_of_breach(QWidget& parent, Workspace& workspace) {
  const std::optional<Verification>& verification = workspace.verification();
  if (!verification || !verification->breach) {
    return;
  }
  save_reproducer(parent, workspace,
                  [model = workspace.compilation(), breach = *verification->breach,
                   inputs = workspace.inputs()](const Progress& progress) {
                    return reproducer::of_breach(model->session, breach, inputs.frames_to_verify(model->graph(0)),
                                                 progress);
                  });
}

void save_reproducer_of_difference(QWidget& parent, Workspace& workspace) {
  save_reproducer(parent, workspace,
                  [model = workspace.compilation(), baseline = workspace.baseline(),
                   inputs = workspace.inputs()](const Progress& progress) {
                    return of_difference(*model, *baseline, inputs.frames_for(model->graph(0)), progress);
                  });
}

}  // namespace npuscope::window
