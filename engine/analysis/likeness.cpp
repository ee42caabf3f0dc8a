#include "analysis/likeness.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace npuscope {
namespace {

constexpr std::int64_t fewest_changes = 6;
constexpr std::int64_t sample_size = 4096;

// The finaliser of SplitMix64.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

template <class Element>
Fingerprint fingerprint_as(const Bytes& bytes) {
  std::uint64_t sum = 0;
  std::int64_t changes = 0;
  Element previous = 0;
  for (std::size_t i = 0; i + sizeof(Element) <= bytes.size(); i += sizeof(Element)) {
    const auto element = load<Element>(&bytes[i]);
    sum += scrambled(element + sizeof(Element) * 0x9E3779B97F4A7C15);
    changes += i > 0 && element != previous ? 1 : 0;
    previous = element;
  }
  return {sum, changes >= fewest_changes};
}

// With another `salt`, the elements come from other places.
std::vector<double> sample(const Array& like, const Bytes& bytes, std::uint64_t salt) {
  const std::int64_t size = like.size();
  const std::size_t width = size_of(like.type);
  const bool takes_all = salt == 0 && size <= sample_size;
  const std::int64_t count = takes_all ? size : sample_size;
  Array picked = Array::zeros(like.type, {count});
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint64_t index = takes_all ? i : scrambled(salt * sample_size + i) % size;
    std::memcpy(&picked.bytes[i * width], &bytes[index * width], width);
  }
  return picked.as<double>();
}

double mean_gap(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double gap = std::abs(a[i] - b[i]);
    sum += std::isfinite(gap) ? gap : 0;
  }
  return sum / static_cast<double>(a.size());
}

}  // namespace

Fingerprint fingerprint_of(const Array& array) {
  switch (size_of(array.type)) {
    case 2: return fingerprint_as<std::uint16_t>(array.bytes);
    case 4: return fingerprint_as<std::uint32_t>(array.bytes);
    case 8: return fingerprint_as<std::uint64_t>(array.bytes);
    default: return fingerprint_as<std::uint8_t>(array.bytes);
  }
}

double nearness(const Array& expected, const Array& found) {
  if (expected.bytes == found.bytes) {
    return 1;
  }
  if (!is_numeric(expected.type)) {
    return 0;
  }
  const double gap = mean_gap(sample(expected, expected.bytes, 0), sample(expected, found.bytes, 0));
  const double by_chance = mean_gap(sample(expected, expected.bytes, 1), sample(expected, found.bytes, 2));
  return by_chance > 0 ? std::max(0.0, 1 - gap / by_chance) : 0;
}

}  // namespace npuscope
