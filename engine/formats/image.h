#pragma once

#include <filesystem>
#include <string>

#include "graph/tensor.h"

namespace npuscope::image {

// By its suffix, since raw values can start with any bytes.
bool is_picture(const std::filesystem::path& path);

// A PNG, JPEG, BMP, GIF or binary PNM picture, stretched to the size of `input`: f32 in its shape, with the real values
// that suit its scale, or stored values where it has none. `how` says what was assumed.
Array read(ByteView file, const Tensor& input, std::string& how);

}  // namespace npuscope::image
