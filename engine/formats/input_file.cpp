#include "formats/input_file.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "formats/image.h"
#include "formats/npy.h"

namespace npuscope {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Array quantized(const Array& reals, const Tensor& input) {
  std::vector<double> values = reals.as<double>();
  for (double& value : values) {
    require(!std::isnan(value), "it holds NaN, which cannot be quantised");
    value = std::clamp<double>(
        std::round(static_cast<float>(value) / input.scale()) + static_cast<double>(input.zero()),
        static_cast<double>(lowest_of(input.element())), static_cast<double>(highest_of(input.element())));
  }
  return Array::of(input.element(), reals.shape, values);
}

Array with_type_of(const Tensor& input, Array array, std::string& note) {
  if (array.type == input.element()) {
    return array;
  }
  if (array.type == DataType::i64 && input.element() == DataType::i48) {
    array.type = DataType::i48;
    for (const std::int64_t value : array.as<std::int64_t>()) {
      require(value >= lowest_of(DataType::i48) && value <= highest_of(DataType::i48),
              "it holds {}, but the input {} is i48", value, input.label());
    }
    return array;
  }
  const bool is_real = array.type == DataType::f32 || array.type == DataType::f64;
  if (is_real && input.element() == DataType::f32) {
    return Array::of(DataType::f32, array.shape, array.as<double>());
  }
  if (is_real && is_quantized(input.element()) && !input.type.quantization.empty()) {
    note = fmt::format("its float values were quantised with scale {} and zero point {}", input.scale(), input.zero());
    return quantized(array, input);
  }
  // Between int8 and uint8 the user may mean the same bytes, the same numbers or the same reals.
  throw InputError(
      fmt::format("it holds {}, but the input {} is {}", name_of(array.type), input.label(), name_of(input.element())),
      "Save it with the input's type, or as real values in float32.");
}

Bytes picture_in(const Bytes& file, const Tensor& input, std::string& note) {
  const Array reals = image::read(file, input, note);
  if (input.element() == DataType::f32) {
    return reals.bytes;
  }
  Tensor scaled = input;
  if (input.type.quantization.empty()) {
    scaled.type.quantization = Quantization::of(1, 0);
  }
  return quantized(reals, scaled).bytes;
}

Bytes frames_in(Bytes file, const Tensor& input, FrameCount count, std::string& note) {
  const std::int64_t frame = input.type.bytes();
  bool sequence = count == FrameCount::sequence;
  if (!npy::has_magic(file)) {
    sequence = sequence || (count == FrameCount::as_shaped_or_sized && std::ssize(file) > frame);
    const bool fits = sequence ? frame > 0 && !file.empty() && file.size() % frame == 0 : std::ssize(file) == frame;
    require(fits, "it is not a .npy file, and as raw data it has {} bytes where the input {} ({}) takes {}",
            file.size(), input.label(), type_text(input.type), frame);
    return file;
  }
  Array array = npy::read(file);
  if (count > FrameCount::sequence && !array.shape.empty() && array.size() > input.size()) {
    sequence = without_ones({array.shape.begin() + 1, array.shape.end()}) == without_ones(input.shape());
  }
  require(!sequence || (!array.shape.empty() && array.shape.front() > 0), "it has no frames");
  const Shape one_frame(array.shape.begin() + (sequence ? 1 : 0), array.shape.end());
  require(without_ones(one_frame) == without_ones(input.shape()), "it has the shape {}, but the input {} takes {}{}",
          shape_text(array.shape), input.label(), sequence ? "frames of " : "", shape_text(input.shape()));
  return with_type_of(input, std::move(array), note).bytes;
}

}  // namespace

std::vector<ArrayRef> read_input_file(const std::filesystem::path& path, const Tensor& input, bool sequence,
                                      std::vector<std::string>& notes) {
  return read_input_file(path, input, sequence ? FrameCount::sequence : FrameCount::one, notes);
}

std::vector<ArrayRef> read_input_file(const std::filesystem::path& path, const Tensor& input, FrameCount count,
                                      std::vector<std::string>& notes) {
  Bytes file = read_file(path);
  std::string note;
  const Bytes data = at(path.string(), [&] {
    return image::is_picture(path) ? picture_in(file, input, note) : frames_in(std::move(file), input, count, note);
  });
  if (!note.empty()) {
    notes.push_back(fmt::format("{}: {}", path.string(), note));
  }
  std::vector<ArrayRef> frames;
  auto next = data.begin();
  do {
    frames.push_back(share(Array{input.element(), input.shape(), {next, next + input.type.bytes()}}));
    next += input.type.bytes();
  } while (next != data.end());
  return frames;
}

}  // namespace npuscope
