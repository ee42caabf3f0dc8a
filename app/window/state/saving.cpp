#include "window/state/saving.h"

#include <QFileInfo>

#include "base/error.h"
#include "base/files.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {

void require_not_among(const QStringList& inputs, const QString& path) {
  const QString existing = QFileInfo(path).canonicalFilePath();
  for (const QString& input : inputs) {
    require_distinct(native(input), native(path));
    if (const QFileInfo folder(input); folder.isDir() && existing.startsWith(folder.canonicalFilePath() + '/')) {
      throw InputError(
          fmt::format("{}: writing it would replace an input, in the folder of samples", path.toStdString()),
          "Choose another name.");
    }
  }
}

void write_output(const QString& path, const QByteArray& content, const QStringList& inputs) {
  require_not_among(inputs, path);
  write_file(native(path), Bytes(content.begin(), content.end()));
}

}  // namespace npuscope::window
