#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "ethosu/job.h"

namespace npuscope {

// For each byte of one memory, the number of the write that came last. 0 means that nothing wrote it.
// Bytes outside the memory are ignored: it is for the executor and `check` to report them.
class LastWriters {
 public:
  explicit LastWriters(std::int64_t size) : size_(size) {}

  void grow_to(std::int64_t size) { size_ = std::max(size_, size); }
  void write(std::span<const ethosu::ByteRange> ranges, std::uint32_t writer);
  // Each once, in rising order, and without 0.
  [[nodiscard]] std::vector<std::uint32_t> read(std::span<const ethosu::ByteRange> ranges) const;

 private:
  static constexpr std::int64_t page_bytes = 4096;

  template <class Visit>
  void for_each_page(std::span<const ethosu::ByteRange> ranges, const Visit& visit) const;

  std::int64_t size_ = 0;
  std::unordered_map<std::int64_t, std::array<std::uint32_t, page_bytes>> pages_;
};

}  // namespace npuscope
