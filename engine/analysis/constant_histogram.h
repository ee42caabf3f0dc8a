#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/operation.h"

namespace npuscope {

// How the stored values of a constant are spread. Values that are not finite are left out.
struct ConstantHistogram {
  std::string name;
  double low = 0;        // the smallest value, where the first bin starts
  double high = 0;       // the largest
  double bin_width = 1;  // a whole number for integers, so that no bin covers more of them than another
  bool is_integer = true;
  std::vector<std::int64_t> counts;
  std::int64_t total = 0;
  std::int64_t zeros = 0;
};

// Empty if it has no numbers that can be read.
std::optional<ConstantHistogram> constant_histogram(std::string name, const Array& values, int most_bins = 64);

// One for each constant input of more than a few values, the largest first. Names are printable.
std::vector<ConstantHistogram> constant_histograms(const Operation& operation);

// True if constant_histograms() has anything to read.
bool has_large_constant(const Operation& operation);

}  // namespace npuscope
