#pragma once

#include "diagram.h"

namespace npuscope::layout {

// dot takes many seconds on a few hundred boxes with long skips. So it is given one band of ranks at a time, and
// arrows that are long or leave their band get no route.
void arrange_in_bands(Diagram& diagram);

}  // namespace npuscope::layout
