#include "formats/model_file.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text_file.h"
#include "formats/npy.h"
#include "formats/raw/bin_stream.h"
#include "formats/raw/executorch.h"
#include "formats/raw/npz.h"
#include "formats/text/graph_text.h"
#include "formats/tflite/tflite.h"
#include "formats/tosa/tosa.h"

namespace npuscope {
namespace {

struct Foreign {
  std::string_view magic;
  std::string_view name;
};

constexpr auto foreign_formats = std::to_array<Foreign>({
    {"ML\xEFR", "MLIR bytecode, which mlir-opt turns into text"},
    {"\x93NUMPY", "a NumPy array"},
    {"\x89HDF", "an HDF5 file, such as Keras saves"},
    {"version https://git-lfs", "a Git LFS pointer, not the file that it points to"},
});

const Foreign* foreign_format_of(ByteView file) {
  return std::ranges::find_if(foreign_formats,
                              [&](const Foreign& format) { return text_of(file).starts_with(format.magic); });
}

// Empty for a binary file, which may be far too long to decode for nothing.
std::string text_in(ByteView file) {
  const ByteView start = file.first(std::min<std::size_t>(file.size(), 4096));
  return decoded_text(start).find('\0') == std::string::npos ? decoded_text(file) : "";
}

bool is_model_text(std::string_view text) { return tosa::looks_like_mlir(text) || text::looks_like_graph_text(text); }

}  // namespace

bool looks_like_model(ByteView file) {
  return tflite::has_identifier(file) || raw::is_executorch(file) || raw::is_bin_stream(file) || raw::is_zip(file) ||
         tosa::has_identifier(file) || is_model_text(text_in(file)) ||
         (foreign_format_of(file) != foreign_formats.end() && !npy::has_magic(file));
}

Module read_model(ByteView file) {
  require(!file.empty(), "the file is empty");
  if (tflite::has_identifier(file)) {
    return tflite::read(file);
  }
  if (tosa::has_identifier(file)) {
    return tosa::read(file);
  }
  if (raw::is_executorch(file)) {
    return raw::module_of(raw::read_executorch(file));
  }
  if (raw::is_bin_stream(file)) {
    return raw::module_of({.calls = {raw::read_bin_stream(file)}});
  }
  if (raw::is_zip(file)) {
    return raw::module_of(raw::read_npz(file));
  }
  const std::string text = text_in(file);
  if (tosa::looks_like_mlir(text)) {
    return tosa::parse_mlir(text);
  }
  if (text::looks_like_graph_text(text)) {
    return text::parse(text);
  }
  const Foreign* foreign = foreign_format_of(file);
  throw InputError(foreign == foreign_formats.end() ? "its first bytes are not those of a model"
                                                    : fmt::format("it is {}", foreign->name),
                   "npuscope opens .tflite files, compiled or not, .tosa, TOSA MLIR text, .pte, Vela's .npz, and its "
                   "own graph text.");
}

}  // namespace npuscope
