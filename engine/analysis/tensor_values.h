#pragma once

#include <optional>
#include <vector>

#include "analysis/float_reference.h"

namespace npuscope {

// One number for each element of a tensor.
struct Series {
  std::vector<double> values;
  double lowest = 0;  // of the finite values
  double highest = 0;
  std::int64_t non_zero = 0;

  static Series of(std::vector<double> values);
};

struct Histogram {
  double start = 0;
  double width = 1;  // of a bin
  std::vector<std::int64_t> counts;
};

// Of the finite values. Where they are all whole, so is the width, and no value lies on the edge of a bin.
Histogram histogram_of(const Series& series, int most_bins);

struct TensorValues {
  Series stored;
  Series real;
  // Elements at each end of a quantised type's range.
  std::int64_t at_lowest = 0;
  std::int64_t at_highest = 0;
  std::optional<Series> from_previous;  // stored, less what was stored at the previous step
  std::optional<Series> in_float;
  std::optional<Series> from_float;  // in steps, or in real units where there is no scale
  FloatError float_error;
};

// `previous` and `in_float` may be null. Throws if the elements are not numbers.
TensorValues tensor_values(const Array& stored, const TensorType& type, const Array* previous, const Array* in_float);

// How a tensor's elements are laid out as a picture: planes of rows by columns.
struct Planes {
  std::int64_t count = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t channels = 1;  // the planes that are interleaved; above 1 for a feature map

  // An [N,H,W,C] map with several rows and columns has a plane for each channel. Anything else is one plane, with the
  // last axis across.
  static Planes of(const Shape& shape);
  [[nodiscard]] std::int64_t index(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    return ((plane / channels * rows + row) * columns + column) * channels + plane % channels;
  }
  [[nodiscard]] std::int64_t plane_of(std::int64_t index) const {
    return index / (rows * columns * channels) * channels + index % channels;
  }
};

}  // namespace npuscope
