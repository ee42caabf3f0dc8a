#pragma once

#include <string>

#include "window/views/values/sheet.h"
#include "window/widgets/grid.h"

// The grid and the words that show one tensor.
namespace npuscope::window::values {

// Each row is one run of the last axis, unless a long vector is folded.
std::int64_t columns_of(const Shape& shape);
Grid::Content grid_of(const std::shared_ptr<const Series>& series, const Shape& shape, int digits, bool is_difference,
                      const QColor& paper);

std::string range_text(const Sheet& sheet);
// Each sentence has a space before it.
std::string differences_text(const Sheet& sheet);

}  // namespace npuscope::window::values
