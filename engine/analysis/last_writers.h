#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "ethosu/check/ledger.h"

namespace npuscope {

// Only a damaged stream has a feature map with more, and its elements are not followed.
inline constexpr std::int64_t most_followed_elements = std::int64_t{1} << 26;

// For each byte of one memory, the number of the write that came last. 0 means that nothing wrote it.
// Bytes outside the memory are ignored: it is for the executor and `check` to report them.
class LastWriters {
 public:
  explicit LastWriters(std::int64_t size) : size_(size) {}

  void grow_to(std::int64_t size) { size_ = std::max(size_, size); }
  void write(std::span<const ethosu::ByteRange> ranges, std::uint32_t writer);
  // Each once, in rising order, and without 0.
  [[nodiscard]] std::vector<std::uint32_t> read(std::span<const ethosu::ByteRange> ranges);

 private:
  [[nodiscard]] ethosu::Access inside(const ethosu::ByteRange& range) const;

  std::int64_t size_ = 0;
  ethosu::Ledger ledger_;
};

}  // namespace npuscope
