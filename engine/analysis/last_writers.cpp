#include "analysis/last_writers.h"

#include <algorithm>
#include <set>

namespace npuscope {

using ethosu::Ledger;

ethosu::Access LastWriters::inside(const ethosu::ByteRange& range) const {
  return {0, std::max<std::int64_t>(range.address, 0), std::min(range.address + range.length, size_)};
}

void LastWriters::write(std::span<const ethosu::ByteRange> ranges, std::uint32_t writer) {
  const Ledger::Visitor ignore = [](const Ledger::Run& /*run*/) {};
  for (const ethosu::ByteRange& range : ranges) {
    ledger_.write(inside(range), writer, ignore);
  }
}

std::vector<std::uint32_t> LastWriters::read(std::span<const ethosu::ByteRange> ranges) {
  std::set<std::uint32_t> writers;
  const Ledger::Visitor collect = [&](const Ledger::Run& run) { writers.insert(run.writer); };
  for (const ethosu::ByteRange& range : ranges) {
    ledger_.read(inside(range), collect);
  }
  writers.erase(Ledger::nobody);
  return {writers.begin(), writers.end()};
}

}  // namespace npuscope
