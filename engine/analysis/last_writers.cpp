#include "analysis/last_writers.h"

#include <algorithm>
#include <set>

namespace npuscope {

template <class Visit>
void LastWriters::for_each_page(std::span<const ethosu::ByteRange> ranges, const Visit& visit) const {
  for (const ethosu::ByteRange& range : ranges) {
    const std::int64_t end = std::min(size_, range.address + range.length);
    for (std::int64_t address = std::max<std::int64_t>(range.address, 0); address < end;) {
      const std::int64_t length = std::min(end - address, page_bytes - address % page_bytes);
      visit(address / page_bytes, address % page_bytes, length);
      address += length;
    }
  }
}

void LastWriters::write(std::span<const ethosu::ByteRange> ranges, std::uint32_t writer) {
  for_each_page(ranges, [&](std::int64_t page, std::int64_t start, std::int64_t length) {
    std::fill_n(pages_[page].begin() + start, length, writer);
  });
}

std::vector<std::uint32_t> LastWriters::read(std::span<const ethosu::ByteRange> ranges) const {
  std::set<std::uint32_t> writers;
  std::uint32_t previous = 0;
  for_each_page(ranges, [&](std::int64_t page, std::int64_t start, std::int64_t length) {
    const auto found = pages_.find(page);
    if (found == pages_.end()) {
      return;
    }
    for (const std::uint32_t writer : std::span(found->second).subspan(start, length)) {
      if (writer != previous) {
        writers.insert(writer);
        previous = writer;
      }
    }
  });
  writers.erase(0);
  return {writers.begin(), writers.end()};
}

}  // namespace npuscope
