#include "formats/image.h"

#include <stb_image.h>
#include <stb_image_resize.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"

namespace npuscope::image {
namespace {

constexpr std::int64_t most_pixels = std::int64_t{1} << 26;

struct Layout {
  int height = 0;
  int width = 0;
  int channels = 1;
  bool channels_first = false;
};

Layout layout_of(const Tensor& input) {
  const auto is_colour = [](std::int64_t size) { return size == 1 || size == 3; };
  Shape shape = input.shape();
  if (shape.size() == 4 && shape[0] == 1) {
    shape.erase(shape.begin());
  } else if (shape.size() == 2 && shape[0] > 1) {
    shape.push_back(1);
  }
  if (shape.size() != 3 || input.size() == 0 || (!is_colour(shape[2]) && !is_colour(shape[0]))) {
    throw InputError(fmt::format("it is a picture, but the input {} ({}) does not have the shape of one", input.label(),
                                 type_text(input.type)),
                     "A picture suits [1,H,W,C] and [1,C,H,W], with 1 or 3 channels.");
  }
  const auto size = [&](int axis) { return static_cast<int>(shape[axis]); };
  return is_colour(shape[2]) ? Layout{size(0), size(1), size(2)} : Layout{size(1), size(2), size(0), true};
}

// What black and white become in each channel.
struct Levels {
  std::array<double, 3> black{};
  std::array<double, 3> white{};
  std::string text;

  static Levels between(double black, double white, std::string_view remark = {}) {
    return {{black, black, black},
            {white, white, white},
            fmt::format("black as {:.4g} and white as {:.4g}{}", black, white, remark)};
  }
};

Levels imagenet_levels() {
  constexpr std::array means{0.485, 0.456, 0.406};
  constexpr std::array deviations{0.229, 0.224, 0.225};
  Levels levels{.text = "ImageNet's means and deviations"};
  for (std::size_t channel = 0; channel < 3; ++channel) {
    levels.black[channel] = -means[channel] / deviations[channel];
    levels.white[channel] = (1 - means[channel]) / deviations[channel];
  }
  return levels;
}

// A model does not say how its pictures were prepared, but the range that its input was calibrated to gives it away.
Levels levels_of(const Tensor& input, int channels) {
  if (input.element() == DataType::f32) {
    return Levels::between(0, 1, ", a guess for a float input");
  }
  require(is_quantized(input.element()), "it is a picture, but the input {} is {}", input.label(),
          name_of(input.element()));
  const auto lowest = static_cast<double>(lowest_of(input.element()));
  const auto highest = static_cast<double>(highest_of(input.element()));
  if (input.type.quantization.empty()) {
    return Levels::between(lowest, highest, ", the type's whole range");
  }
  const double low = input.scale() * (lowest - input.zero());
  const double high = input.scale() * (highest - input.zero());
  const auto spans = [&](double from, double to) {
    return std::max(std::abs(low - from), std::abs(high - to)) < 0.02 * (to - from);
  };
  for (const auto& [black, white] : {std::pair(0.0, 1.0), std::pair(-1.0, 1.0), std::pair(0.0, 255.0)}) {
    if (spans(black, white)) {
      return Levels::between(black, white);
    }
  }
  const Levels imagenet = imagenet_levels();
  return channels == 3 && spans(imagenet.black[0], imagenet.white[2])
             ? imagenet
             : Levels::between(low, high, ", the input's whole range");
}

Levels given_levels(const Range& range, const Tensor& input, int channels) {
  require(input.element() == DataType::f32 || is_quantized(input.element()), "it is a picture, but the input {} is {}",
          input.label(), name_of(input.element()));
  require(!range.is_imagenet || channels == 3, "ImageNet's means are for RGB, and the input {} is grey", input.label());
  return range.is_imagenet ? imagenet_levels() : Levels::between(range.black, range.white);
}

Bytes pixels_of(ByteView file, const Layout& layout, std::string& how) {
  const auto length = static_cast<int>(file.size());
  int width = 0;
  int height = 0;
  int channels = 0;
  require(stbi_info_from_memory(file.data(), length, &width, &height, &channels) != 0,
          "it is not a PNG, JPEG, BMP, GIF or binary PNM picture");
  require(width > 0 && height != 0 && std::int64_t{width} * std::abs(std::int64_t{height}) <= most_pixels,
          "it has {}×{} pixels, and the limit is {}", width, height, most_pixels);
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> decoded(
      stbi_load_from_memory(file.data(), length, &width, &height, &channels, layout.channels), stbi_image_free);
  require(decoded != nullptr, "the picture is damaged");
  Bytes pixels(std::int64_t{layout.height} * layout.width * layout.channels);
  how = fmt::format("{}×{}", width, height);
  if (width == layout.width && height == layout.height) {
    std::copy_n(decoded.get(), pixels.size(), pixels.begin());
    return pixels;
  }
  how += fmt::format(" stretched to {}×{}", layout.width, layout.height);
  require(stbir_resize_uint8(decoded.get(), width, height, 0, pixels.data(), layout.width, layout.height, 0,
                             layout.channels) != 0,
          "the picture cannot be resized");
  return pixels;
}

}  // namespace

bool is_picture(const std::filesystem::path& path) {
  constexpr auto suffixes = std::to_array<std::string_view>({".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pgm", ".ppm"});
  return std::ranges::count(suffixes, suffix_of(path)) > 0;
}

Range Range::parse(std::string_view text) {
  if (lower_case(text) == "imagenet") {
    return {.is_imagenet = true};
  }
  // Between numbers with decimal commas, a semicolon parts them.
  const std::size_t gap = text.find(text.find(';') == std::string_view::npos ? ',' : ';');
  const std::string_view second = gap == std::string_view::npos ? "" : text.substr(gap + 1);
  const std::optional<double> black = number_in(trimmed(text.substr(0, gap)));
  const std::optional<double> white = number_in(trimmed(second));
  if (!black || !white || !std::isfinite(*white - *black) || *black == *white ||
      second.find(text[gap]) != std::string_view::npos) {
    throw InputError(fmt::format("'{}' is not a range for pixels", abbreviated(text)),
                     "Give the values of black and white, such as 0,1 or -1,1 or 0,255, or else imagenet.");
  }
  return {.black = *black, .white = *white};
}

Array read(ByteView file, const Tensor& input, std::string& how, const std::optional<Range>& range) {
  const Layout layout = layout_of(input);
  const Levels levels = range ? given_levels(*range, input, layout.channels) : levels_of(input, layout.channels);
  const Bytes pixels = pixels_of(file, layout, how);
  how += fmt::format(", {}, {}, {}", layout.channels == 1 ? "grey" : "RGB", layout.channels_first ? "NCHW" : "NHWC",
                     levels.text);
  const std::size_t plane = pixels.size() / layout.channels;
  std::vector<double> reals(pixels.size());
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const std::size_t channel = i % layout.channels;
    reals[layout.channels_first ? channel * plane + i / layout.channels : i] =
        std::lerp(levels.black[channel], levels.white[channel], pixels[i] / 255.0);
  }
  return Array::of(DataType::f32, input.shape(), reals);
}

}  // namespace npuscope::image
