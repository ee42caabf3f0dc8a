#pragma once

#include "window/state/workspace.h"

// Saves where the user left off, and goes back there.
namespace npuscope::window {

// By its suffix or, failing that, its content.
bool is_workspace_file(const QString& path);

// Paths in it are relative to its own folder, so that the folder can be moved.
QByteArray workspace_file(const Workspace& workspace, const QString& view, const QString& path);

// Works in the background, and reports through Workspace::failed(). It opens models and inputs, and never runs code.
void restore_workspace(Workspace& workspace, const QString& path);

}  // namespace npuscope::window
