#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "ethosu/hazards.h"
#include "ethosu/stream.h"

// Finds what hardware would get wrong in a stream, whatever the input. docs/compiled-files.md gives the rules.
namespace npuscope::ethosu {

// A tensor that the stream shares with the rest of the model.
struct SharedTensor {
  std::string label;
  Access bytes;
};

// A stream, and the memory that it is given.
struct Segment {
  Stream stream;
  ByteView constants;
  std::array<std::int64_t, region_count> region_sizes{};
  bool fast_is_arena = false;            // regions 1 and 2 are one memory
  std::vector<SharedTensor> inputs;      // hold a value when it starts
  std::vector<SharedTensor> outputs;     // must hold one when it ends
  std::vector<SharedTensor> bystanders;  // are needed later, and must not be written
  std::vector<Access> overwritten;       // by the CPU, since the segment before
};

struct Place {
  std::size_t segment = 0;
  std::optional<std::size_t> job;  // absent: the segment's start or end
  bool operator==(const Place&) const = default;
};

struct Fault {
  std::string rule;  // a short fixed name, such as "missing-wait"
  std::string message;
  Place place;
  // False where the stream has a defined result, but reads its memory in a way that points to a wrong address.
  bool is_certain = true;
};

inline constexpr std::size_t most_faults = 100;

// The segments run in order, and one may leave values in the arena for the next. Faults come in that order.
// Those that are not certain are given only if there is no other.
std::vector<Fault> check(std::vector<Segment> segments, const Progress& progress = {});

}  // namespace npuscope::ethosu
