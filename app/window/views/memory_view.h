#pragma once

#include "window/views/view.h"
#include "window/widgets/plot.h"

namespace npuscope::window {

// The arena's buffers, by address over time.
class MemoryView : public View {
  Q_OBJECT

 public:
  explicit MemoryView(Workspace& workspace);

 private:
  QString load() override;
  void follow() override;
  void choose(std::size_t box);
  [[nodiscard]] const Step& last_step() const { return compilation().stages().back().step; }

  QLabel* summary_;
  Plot* arena_ = new Plot("arena");
  std::vector<std::size_t> buffers_;  // of each box
};

}  // namespace npuscope::window
