#pragma once

#include <QByteArray>
#include <QStringList>

namespace npuscope::window {

// Throws if `path` is one of `inputs` under any name, or a file inside one that is a folder.
void require_not_among(const QStringList& inputs, const QString& path);

// Writes whole or not at all, and never over one of `inputs`.
void write_output(const QString& path, const QByteArray& content, const QStringList& inputs);

}  // namespace npuscope::window
