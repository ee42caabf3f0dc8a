#include "ethosu/check/check.h"

#include <algorithm>

#include "ethosu/check/rules.h"
#include "ethosu/disassemble.h"

namespace npuscope::ethosu {
namespace {

// So that the rules see one memory.
void move_fast_region_to_arena(Stream& stream) {
  const auto move = [](int& region) { region = region == fast_region ? arena_region : region; };
  for (Job& job : stream.jobs) {
    if (auto* kernel = std::get_if<Kernel>(&job)) {
      for (int* region :
           {&kernel->input.region, &kernel->output.region, &kernel->weights.region, &kernel->scales.region}) {
        move(*region);
      }
      if (kernel->input2) {
        move(kernel->input2->map.region);
      }
    } else if (auto* dma = std::get_if<Dma>(&job)) {
      move(dma->source_region);
      if (dma->target_region) {
        move(*dma->target_region);
      }
    }
  }
}

}  // namespace

std::string Faults::name_of(const Place& place) const {
  const Stream& stream = segments_[place.segment].stream;
  return fmt::format("the {}{} ({})", command_place(stream.offsets[*place.job]),
                     segments_.size() > 1 ? fmt::format(" of stream {}", place.segment) : "",
                     describe(stream.jobs[*place.job]));
}

void Faults::keep(Fault fault) {
  std::vector<Fault>& list = fault.is_certain ? certain_ : suspected_;
  const bool is_repeat =
      !list.empty() && fault.place.job && list.back().place == fault.place && list.back().rule == fault.rule;
  if (list.size() < most_faults && !is_repeat) {
    list.push_back(std::move(fault));
  }
}

std::vector<Fault> Faults::sorted() && {
  // What a certain fault leaves behind looks suspicious too, and would only bury it.
  std::vector<Fault> list = std::move(certain_.empty() ? suspected_ : certain_);
  std::ranges::stable_sort(
      list, {}, [](const Fault& fault) { return std::pair(fault.place.segment, fault.place.job.value_or(SIZE_MAX)); });
  return list;
}

std::string bytes_text(const Access& bytes) {
  return fmt::format("bytes {} to {} of {}", bytes.begin, bytes.end - 1,
                     bytes.region == shram_region ? "SHRAM" : fmt::format("region {}", bytes.region));
}

std::vector<Fault> check(std::vector<Segment> segments, const Progress& progress) {
  for (Segment& segment : segments) {
    if (segment.fast_is_arena) {
      move_fast_region_to_arena(segment.stream);
    }
  }
  Faults faults(segments);
  if (check_commands(segments, faults)) {
    check_ordering(segments, faults, progress);
    check_contents(segments, faults, progress);
  }
  return std::move(faults).sorted();
}

}  // namespace npuscope::ethosu
