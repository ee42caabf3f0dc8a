#pragma once

#include <memory>

#include "diagram.h"

struct GVC_s;

namespace npuscope::layout {

// Graphviz's layered layout.
class Dot {
 public:
  Dot();

  // Fills in the centres and routes, centred on x = 0 and going down from y = `top`. Returns the bottom.
  double arrange(Diagram& diagram, double top);

 private:
  std::unique_ptr<GVC_s, int (*)(GVC_s*)> context_;
};

}  // namespace npuscope::layout
