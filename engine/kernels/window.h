#pragma once

#include <cstdint>

namespace npuscope::kernels {

// The size of a dense feature map, stored with its depth innermost.
struct Extent {
  std::int64_t height = 1;
  std::int64_t width = 1;
  std::int64_t depth = 1;

  [[nodiscard]] std::int64_t size() const { return height * width * depth; }
  bool operator==(const Extent&) const = default;
};

// How a kernel slides along one axis.
struct Slide {
  int taps = 1;
  int stride = 1;
  int dilation = 1;
  int pad_before = 0;
  int pad_after = 0;

  [[nodiscard]] std::int64_t span() const { return std::int64_t{dilation} * (taps - 1) + 1; }
  [[nodiscard]] std::int64_t outputs(std::int64_t inputs) const {
    const std::int64_t room = inputs + pad_before + pad_after - span();
    return room < 0 ? 0 : room / stride + 1;
  }
  // The positions that `output_count` windows read, padding aside.
  [[nodiscard]] std::int64_t inputs(std::int64_t output_count) const {
    return (output_count - 1) * stride + span() - pad_before - pad_after;
  }
  bool operator==(const Slide&) const = default;
};

struct Window {
  Slide y;
  Slide x;

  [[nodiscard]] std::int64_t taps() const { return std::int64_t{y.taps} * x.taps; }
  [[nodiscard]] bool is_padded() const {
    return y.pad_before != 0 || y.pad_after != 0 || x.pad_before != 0 || x.pad_after != 0;
  }
  bool operator==(const Window&) const = default;
};

// Everything that a sliding kernel needs to know besides the values.
struct Geometry {
  Extent input;
  Window window;
  Extent output;
};

}  // namespace npuscope::kernels
