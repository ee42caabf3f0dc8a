#include "ethosu/check/ledger.h"

#include <algorithm>

namespace npuscope::ethosu {
namespace {

constexpr std::uint32_t read_flag = 1U << 31;

}  // namespace

template <class Change>
void Ledger::update(const Access& bytes, const Visitor& visit, Change change) {
  std::vector<std::unique_ptr<Page>>& pages = pages_.at(bytes.region);
  std::int64_t start = bytes.begin;
  std::uint32_t current = 0;
  const auto end_run = [&](std::int64_t end) {
    if (end > start) {
      visit({{bytes.region, start, end}, current & ~read_flag, (current & read_flag) != 0});
    }
    start = end;
  };
  for (std::int64_t address = bytes.begin; address < bytes.end;) {
    const std::size_t index = address / page_bytes;
    pages.resize(std::max(pages.size(), index + 1));
    if (!pages[index]) {
      pages[index] = std::make_unique<Page>();
    }
    auto* first = pages[index]->begin() + address % page_bytes;
    auto* limit = first + std::min(bytes.end - address, page_bytes - address % page_bytes);
    if (*first != current) {
      end_run(address);
      current = *first;
    }
    auto* last = std::find_if(first, limit, [&](std::uint32_t entry) { return entry != current; });
    std::fill(first, last, change(current));
    address += last - first;
  }
  end_run(bytes.end);
}

void Ledger::forget_all_but(int region) {
  auto kept = std::move(pages_.at(region));
  pages_ = {};
  pages_[region] = std::move(kept);
}

void Ledger::read(const Access& bytes, const Visitor& visit) {
  update(bytes, visit, [](std::uint32_t entry) { return entry | read_flag; });
}

void Ledger::write(const Access& bytes, Writer writer, const Visitor& visit) {
  update(bytes, visit, [&](std::uint32_t /*entry*/) { return writer; });
}

}  // namespace npuscope::ethosu
