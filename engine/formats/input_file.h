#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/image.h"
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
                                      std::vector<std::string>& notes, const std::optional<image::Range>& range = {});

// The steps of read_input_file(), for values that several models are to share. The first two give whole frames, with
// real values still unrounded.
Array picture_values(ByteView file, const Tensor& input, const std::optional<image::Range>& range, std::string& note);
Array array_values(Bytes file, const Tensor& input, FrameCount count);
Array with_type_of(const Tensor& input, Array values, std::string& note);
std::vector<ArrayRef> frames_of(const Array& values, const Tensor& input);

// True if `shape` is that of several frames for `input`, along a leading axis.
bool is_stack_for(const Shape& shape, const Tensor& input);

}  // namespace npuscope
