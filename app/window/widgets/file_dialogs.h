#pragma once

#include <QWidget>
#include <functional>

#include "window/state/workspace.h"

namespace npuscope::window {

// Each returns at once, and calls back only if the user chooses something.

void ask_for_name(QWidget& parent, const Workspace& workspace, const QString& title, const QStringList& filters,
                  const QString& suggested_name, std::function<void(const QString& path)> chosen);

// Asks where to save, and then calls `make` with the suffix of the chosen name. That runs on the GUI thread, and
// returns the slow part, which does not. The file is written whole or not at all, and never over an input.
using MakeContent = std::function<std::function<QByteArray()>(const QString& suffix)>;
void ask_and_save(QWidget& parent, Workspace& workspace, const QString& title, const QStringList& filters,
                  const QString& suggested_name, MakeContent make);

// Calls `chosen` with files that exist.
void ask_to_open(QWidget& parent, const Workspace& workspace, const QString& title, const QStringList& filters,
                 bool several, std::function<void(const QStringList& paths)> chosen);

void ask_for_folder(QWidget& parent, const Workspace& workspace, const QString& title,
                    std::function<void(const QStringList& paths)> chosen);

// Loads them into the workspace.
void ask_for_inputs(QWidget& parent, Workspace& workspace);

}  // namespace npuscope::window
