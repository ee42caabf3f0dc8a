#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/data_set.h"

namespace npuscope {

// Each sample's class, below `classes`: from the labels' file, or else from the samples' subfolders. Empty if neither
// says. A note tells whatever was assumed. docs/accuracy.md gives the forms.
std::vector<std::int64_t> read_labels(const DataSet& samples, std::int64_t classes, std::vector<std::string>& notes);

}  // namespace npuscope
