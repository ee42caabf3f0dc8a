#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "graph/tensor.h"

namespace npuscope {

enum class FrameCount : std::uint8_t {
  one,
  sequence,            // any number, along a leading axis or one after another
  as_shaped,           // several if a .npy file has a leading axis too many
  as_shaped_or_sized,  // also several if raw bytes make a whole number of them
};

// Frames for `input` from a .npy file or from raw bytes, or one frame from a picture. Axes of size 1 may be left out.
// A line in `notes` says how a picture, or float values for a quantised input, were converted.
std::vector<ArrayRef> read_input_file(const std::filesystem::path& path, const Tensor& input, FrameCount count,
                                      std::vector<std::string>& notes);
std::vector<ArrayRef> read_input_file(const std::filesystem::path& path, const Tensor& input, bool sequence,
                                      std::vector<std::string>& notes);

}  // namespace npuscope
