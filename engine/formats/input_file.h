#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "graph/tensor.h"

namespace npuscope {

// Values for `input` from a .npy file or from raw bytes: one frame, or with `sequence` any number of them.
// Axes of size 1 may be left out. Float values for a quantised input are quantised, with a line in `notes`.
std::vector<ArrayRef> read_input_file(const std::filesystem::path& path, const Tensor& input, bool sequence,
                                      std::vector<std::string>& notes);

}  // namespace npuscope
