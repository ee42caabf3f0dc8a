#pragma once

#include <QByteArray>

#include "window/graph/marks.h"
#include "window/widgets/legend.h"

namespace npuscope::window {

// Whole drawings side by side, under their captions and a legend. It may be rendered on any thread.
struct Picture {
  struct Side {
    QString caption;
    DrawingRef drawing;
    Marks marks;
  };

  std::vector<Side> sides;
  std::vector<Legend::Entry> legend;
  QString remark;
  QPalette palette;
  QFont font;

  // `suffix` is "svg" or "png". Throws for any other, and for a PNG too large to be read.
  [[nodiscard]] QByteArray rendered(const QString& suffix) const;
};

}  // namespace npuscope::window
