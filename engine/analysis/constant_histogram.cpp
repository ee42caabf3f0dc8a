#include "analysis/constant_histogram.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/operator_family.h"
#include "analysis/tensor_values.h"

namespace npuscope {
namespace {

// Smaller ones are shapes, axes and paddings, and are shown whole.
bool is_large_constant(const TensorRef& tensor) { return tensor && tensor->constant && tensor->size() > 8; }

}  // namespace

std::optional<ConstantHistogram> constant_histogram(std::string name, const Array& values, int most_bins) {
  if (!is_numeric(values.type) || std::ssize(values.bytes) != values.size() * size_of(values.type)) {
    return std::nullopt;
  }
  std::vector<double> numbers = values.as<double>();
  std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
  if (numbers.empty()) {
    return std::nullopt;
  }
  const Series series = Series::of(std::move(numbers));
  Histogram bins = histogram_of(series, most_bins);
  return ConstantHistogram{.name = std::move(name),
                           .low = series.lowest,
                           .high = series.highest,
                           .bin_width = bins.width,
                           .is_integer = is_integer(values.type),
                           .counts = std::move(bins.counts),
                           .total = std::ssize(series.values),
                           .zeros = std::ssize(series.values) - series.non_zero};
}

std::vector<ConstantHistogram> constant_histograms(const Operation& operation) {
  const bool is_weighted = family_of(operation) == Family::convolution && operation.inputs.size() <= 3;
  std::vector<ConstantHistogram> histograms;
  for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
    if (const TensorRef& input = operation.inputs[i]; is_large_constant(input)) {
      const std::string role = is_weighted && i == 1 ? "Weights" : fmt::format("Input {}", i);
      if (auto histogram = constant_histogram(role + ", " + type_text(input->type), *input->constant)) {
        histograms.push_back(std::move(*histogram));
      }
    }
  }
  std::ranges::stable_sort(histograms, std::greater(), &ConstantHistogram::total);
  return histograms;
}

bool has_large_constant(const Operation& operation) { return std::ranges::any_of(operation.inputs, is_large_constant); }

}  // namespace npuscope
