#include "formats/input_file.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/image.h"
#include "formats/npy.h"
#include "numerics/without_ones.h"

namespace npuscope {
namespace {

Array quantized(const Array& reals, const Tensor& input) {
  std::vector<double> values = reals.as<double>();
  const float scale = input.scale();
  const auto zero = static_cast<double>(input.zero());
  const auto lowest = static_cast<double>(lowest_of(input.element()));
  const auto highest = static_cast<double>(highest_of(input.element()));
  for (double& value : values) {
    require(!std::isnan(value), "it holds NaN, which cannot be quantised");
    value = std::clamp(std::round(static_cast<float>(value) / scale) + zero, lowest, highest);
  }
  return Array::of(input.element(), reals.shape, values);
}

}  // namespace

Array with_type_of(const Tensor& input, Array values, std::string& note) {
  if (values.type == input.element()) {
    return values;
  }
  if (values.type == DataType::i64 && input.element() == DataType::i48) {
    values.type = DataType::i48;
    for (const std::int64_t value : values.as<std::int64_t>()) {
      require(value >= lowest_of(DataType::i48) && value <= highest_of(DataType::i48),
              "it holds {}, but the input {} is i48", value, input.label());
    }
    return values;
  }
  const bool is_real = values.type == DataType::f16 || values.type == DataType::f32 || values.type == DataType::f64;
  if (is_real && input.element() == DataType::f32) {
    return Array::of(DataType::f32, values.shape, values.as<double>());
  }
  if (is_real && is_quantized(input.element()) && !input.type.quantization.empty()) {
    note = fmt::format("its float values were quantised with scale {} and zero point {}", input.scale(), input.zero());
    return quantized(values, input);
  }
  // Between int8 and uint8 the user may mean the same bytes, the same numbers or the same reals.
  throw InputError(
      fmt::format("it holds {}, but the input {} is {}", name_of(values.type), input.label(), name_of(input.element())),
      "Save it with the input's type, or as real values in float32.");
}

Array picture_values(ByteView file, const Tensor& input, const std::optional<image::Range>& range, std::string& note) {
  Array reals = image::read(file, input, note, range);
  if (input.element() == DataType::f32 || !input.type.quantization.empty()) {
    return reals;
  }
  Tensor scaled = input;
  scaled.type.quantization = Quantization::of(1, 0);
  return quantized(reals, scaled);
}

bool is_stack_for(const Shape& shape, const Tensor& input) {
  return !shape.empty() && shape.front() > 1 &&
         without_ones({shape.begin() + 1, shape.end()}) == without_ones(input.shape());
}

Array array_values(Bytes file, const Tensor& input, FrameCount count) {
  const std::int64_t frame = input.type.bytes();
  bool sequence = count == FrameCount::sequence;
  if (!npy::has_magic(file)) {
    sequence = sequence || (count == FrameCount::as_shaped_or_sized && std::ssize(file) > frame);
    const bool fits = sequence ? frame > 0 && !file.empty() && file.size() % frame == 0 : std::ssize(file) == frame;
    require(fits, "it is not a .npy file, and as raw data it has {} bytes where the input {} ({}) takes {}",
            file.size(), input.label(), type_text(input.type), frame);
    Shape shape = input.shape();
    if (sequence) {
      shape.insert(shape.begin(), std::ssize(file) / frame);
    }
    return {input.element(), std::move(shape), std::move(file)};
  }
  Array array = npy::read(file);
  sequence = sequence || (count > FrameCount::sequence && is_stack_for(array.shape, input));
  require(!sequence || (!array.shape.empty() && array.shape.front() > 0), "it has no frames");
  const Shape one_frame(array.shape.begin() + (sequence ? 1 : 0), array.shape.end());
  require(without_ones(one_frame) == without_ones(input.shape()), "it has the shape {}, but the input {} takes {}{}",
          shape_text(array.shape), input.label(), sequence ? "frames of " : "", shape_text(input.shape()));
  return array;
}

std::vector<ArrayRef> frames_of(const Array& values, const Tensor& input) {
  std::vector<ArrayRef> frames;
  auto next = values.bytes.begin();
  do {
    frames.push_back(share(Array{input.element(), input.shape(), {next, next + input.type.bytes()}}));
    next += input.type.bytes();
  } while (next != values.bytes.end());
  return frames;
}

std::vector<ArrayRef> read_input_file(const std::filesystem::path& path, const Tensor& input, FrameCount count,
                                      std::vector<std::string>& notes, const std::optional<image::Range>& range) {
  Bytes file = read_file(path);
  std::string note;
  const Array values = at(path.string(), [&] {
    if (image::is_picture(path)) {
      std::string implied;
      return with_type_of(input, picture_values(file, input, range, note), implied);
    }
    return with_type_of(input, array_values(std::move(file), input, count), note);
  });
  if (!note.empty()) {
    notes.push_back(fmt::format("{}: {}", printable(path.string()), note));
  }
  return frames_of(values, input);
}

}  // namespace npuscope
