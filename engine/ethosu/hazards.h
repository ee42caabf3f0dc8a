#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ethosu/accelerator.h"
#include "ethosu/job.h"

// Kernels and DMAs run side by side, so those that touch the same bytes must wait for each other.
namespace npuscope::ethosu {

// Stands for SHRAM where a region's number is expected.
inline constexpr int shram_region = region_count;

struct Access {
  int region = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  auto operator<=>(const Access&) const = default;
};

// Sorted and disjoint, with neighbours joined.
std::vector<Access> joined(std::vector<Access> accesses);

// The lowest bytes that two such lists have in common.
std::optional<Access> first_overlap(const std::vector<Access>& first, const std::vector<Access>& second);

// Each list is sorted and disjoint. It covers every byte touched, as well as gaps within a row, and all tables for one.
struct Footprint {
  std::vector<Access> reads;
  std::vector<Access> writes;
};

Footprint footprint(const Accelerator& accelerator, const Job& job);

// True if one writes a byte that the other reads or writes.
bool conflict(const Footprint& a, const Footprint& b);

// The same jobs in the same order, with the waits that they need between them.
std::vector<Job> with_waits(const Accelerator& accelerator, const std::vector<Job>& kernels_and_dmas);

}  // namespace npuscope::ethosu
