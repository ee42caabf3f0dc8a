#include "ethosu/calculator_cache.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "ethosu/calculator.h"
#include "ethosu/weights.h"

namespace npuscope::ethosu {
namespace {

using Streams = CalculatorCache::Streams;

constexpr std::int64_t most_weights = std::int64_t{1} << 26;
constexpr std::int64_t weights_per_calculator = 1024;  // that would take as much memory as one without any

std::array<Bytes, 2> copy_of(const Streams& streams) {
  return {Bytes(streams[0].begin(), streams[0].end()), Bytes(streams[1].begin(), streams[1].end())};
}

bool are_equal(const std::array<Bytes, 2>& a, const Streams& b) {
  return text_of(a[0]) == text_of(b[0]) && text_of(a[1]) == text_of(b[1]);
}

// The stripes of a convolution differ only in the pads at the top and the bottom. A pool's pads decide its kind.
Arithmetic shared_by_stripes(Arithmetic arithmetic) {
  if (has_weights(arithmetic.function)) {
    arithmetic.window.y.pad_before = arithmetic.window.y.pad_after = 0;
  }
  return arithmetic;
}

}  // namespace

// A calculator, with all that it was made from.
struct CalculatorCache::Entry {
  Arithmetic arithmetic;
  WeightLayout layout;
  EncodedWeights encoded;
  std::optional<Calculator> calculator;

  [[nodiscard]] bool has(const Streams& weights, const Streams& scales) const {
    return are_equal(encoded.scales, scales) && are_equal(encoded.weights, weights);
  }
};

const Calculator& CalculatorCache::of(std::size_t job, const Kernel& kernel, const Streams& weights,
                                      const Streams& scales) {
  std::shared_ptr<const Entry>& own = by_job_[job];
  if (own && own->has(weights, scales)) {
    return *own->calculator;
  }

  const bool has_streams = kernel.arithmetic.reads_scale_records();
  Entry wanted{shared_by_stripes(kernel.arithmetic), weight_layout(kernel)};
  const std::size_t hash = std::hash<std::string_view>()(text_of(scales[0])) + weights[0].size();
  for (auto [other, end] = by_hash_.equal_range(hash); has_streams && other != end; ++other) {
    const Entry& entry = *other->second;
    if (entry.arithmetic == wanted.arithmetic && entry.layout == wanted.layout && entry.has(weights, scales)) {
      own = other->second;
      return *own->calculator;
    }
  }

  if (weight_count_ > most_weights) {
    by_hash_.clear();
    std::ranges::fill(by_job_, nullptr);
    weight_count_ = 0;
  }
  wanted.encoded = {copy_of(weights), copy_of(scales)};
  DecodedWeights decoded =
      has_streams ? decode_weights(*accelerator_, wanted.layout, weights, scales) : DecodedWeights();
  weight_count_ += std::ssize(decoded.weights) + std::ssize(scales[0]) + weights_per_calculator;
  wanted.calculator.emplace(wanted.arithmetic, kernel.input2 ? kernel.input2->type : DataType::i8, kernel.input_depth,
                            kernel.extent.depth, std::move(decoded));
  own = std::make_shared<const Entry>(std::move(wanted));
  if (has_streams) {
    by_hash_.emplace(hash, own);
  }
  return *own->calculator;
}

}  // namespace npuscope::ethosu
