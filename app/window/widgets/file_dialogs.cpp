#include "window/widgets/file_dialogs.h"

#include <QFileDialog>

#include "window/state/saving.h"

namespace npuscope::window {
namespace {

QFileDialog* file_dialog(QWidget& parent, const Workspace& workspace, const QString& title,
                         const QStringList& filters) {
  const QString& model = workspace.path();
  auto* dialog = new QFileDialog(
      parent.window(), title, model.isEmpty() || model.startsWith(':') ? QString() : QFileInfo(model).absolutePath());
  dialog->setNameFilters(filters);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  return dialog;
}

// "svg", from "Drawings (*.svg)".
QString suffix_of(const QString& filter) { return filter.section("*.", 1, 1).section(')', 0, 0).trimmed(); }

}  // namespace

void ask_for_name(QWidget& parent, const Workspace& workspace, const QString& title, const QStringList& filters,
                  const QString& suggested_name, std::function<void(const QString& path)> chosen) {
  QFileDialog* dialog = file_dialog(parent, workspace, title, filters);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(suffix_of(filters.front()));
  dialog->selectFile(suggested_name);
  QObject::connect(dialog, &QFileDialog::filterSelected, dialog,
                   [dialog](const QString& filter) { dialog->setDefaultSuffix(suffix_of(filter)); });
  QObject::connect(dialog, &QFileDialog::fileSelected, &parent, std::move(chosen));
  dialog->open();
}

void ask_and_save(QWidget& parent, Workspace& workspace, const QString& title, const QStringList& filters,
                  const QString& suggested_name, MakeContent make) {
  const auto save = [&workspace, make = std::move(make)](const QString& path) {
    const auto work = [path, inputs = workspace.files_read(),
                       content = make(QFileInfo(path).suffix().toLower())](const Progress& progress) {
      const QByteArray bytes = content();
      progress.stop_if_asked();
      write_output(path, bytes, inputs);
      return [] {};
    };
    workspace.background().start(
        QObject::tr("Saving %1").arg(QFileInfo(path).suffix()), work,
        [&workspace](const QString& why) { Q_EMIT workspace.failed(QObject::tr("Nothing was saved."), why); }, [] {});
  };
  ask_for_name(parent, workspace, title, filters, suggested_name, save);
}

void ask_to_open(QWidget& parent, const Workspace& workspace, const QString& title, const QStringList& filters,
                 bool several, std::function<void(const QStringList& paths)> chosen) {
  QFileDialog* dialog = file_dialog(parent, workspace, title, filters + QStringList(QObject::tr("All files (*)")));
  dialog->setFileMode(several ? QFileDialog::ExistingFiles : QFileDialog::ExistingFile);
  QObject::connect(dialog, &QFileDialog::filesSelected, &parent, std::move(chosen));
  dialog->open();
}

void ask_for_folder(QWidget& parent, const Workspace& workspace, const QString& title,
                    std::function<void(const QStringList& paths)> chosen) {
  QFileDialog* dialog = file_dialog(parent, workspace, title, {});
  dialog->setFileMode(QFileDialog::Directory);
  QObject::connect(dialog, &QFileDialog::filesSelected, &parent, std::move(chosen));
  dialog->open();
}

void ask_for_inputs(QWidget& parent, Workspace& workspace) {
  ask_to_open(parent, workspace, QObject::tr("Load Inputs: One File for Each, in the Model's Order"),
              {QObject::tr("Arrays and pictures (*.npy *.bin *.png *.jpg *.jpeg *.bmp *.gif *.pgm *.ppm)")}, true,
              [&workspace](const QStringList& paths) { workspace.load_inputs(paths); });
}

}  // namespace npuscope::window
