#include "analysis/constant_histogram.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/operator_family.h"

namespace npuscope {
namespace {

// Smaller ones are shapes, axes and paddings, and are shown whole.
bool is_large_constant(const TensorRef& tensor) { return tensor && tensor->constant && tensor->size() > 8; }

}  // namespace

std::optional<ConstantHistogram> constant_histogram(std::string name, const Array& values, std::size_t most_bins) {
  const bool is_whole = is_integer(values.type);
  if (!is_numeric(values.type) || std::ssize(values.bytes) != values.size() * size_of(values.type)) {
    return std::nullopt;
  }
  std::vector<double> numbers = values.as<double>();
  std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
  if (numbers.empty()) {
    return std::nullopt;
  }
  const auto [low, high] = std::ranges::minmax(numbers);
  ConstantHistogram histogram{.name = std::move(name), .low = low, .high = high, .is_integer = is_whole};
  std::size_t bins = 1;
  if (is_whole) {
    histogram.bin_width = std::ceil((high - low + 1) / static_cast<double>(most_bins));
    bins = static_cast<std::size_t>((high - low) / histogram.bin_width) + 1;
  } else if (high > low) {
    histogram.bin_width = (high - low) / static_cast<double>(most_bins);
    bins = most_bins;
  }
  histogram.counts.resize(bins);
  for (const double number : numbers) {
    ++histogram.counts[std::min(static_cast<std::size_t>((number - low) / histogram.bin_width), bins - 1)];
  }
  histogram.total = std::ssize(numbers);
  histogram.zeros = std::ranges::count(numbers, 0.0);
  return histogram;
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
