#pragma once

#include <fmt/format.h>

#include <vector>

#include "ethosu/check/check.h"

// The parts of check(), each of which adds to one list.
namespace npuscope::ethosu {

class Faults {
 public:
  explicit Faults(const std::vector<Segment>& segments) : segments_(segments) {}

  template <class... Args>
  void add(const Place& place, std::string rule, fmt::format_string<Args...> text, Args&&... args) {
    keep({std::move(rule), fmt::format(text, std::forward<Args>(args)...), place});
  }
  template <class... Args>
  void suspect(const Place& place, std::string rule, fmt::format_string<Args...> text, Args&&... args) {
    keep({std::move(rule), fmt::format(text, std::forward<Args>(args)...), place, false});
  }

  // "the command at 0x01a4 (CONV 3×3 → 25×5×64 i8)"
  [[nodiscard]] std::string name_of(const Place& place) const;
  [[nodiscard]] std::vector<Fault> sorted() &&;

 private:
  void keep(Fault fault);

  const std::vector<Segment>& segments_;
  std::vector<Fault> certain_;
  std::vector<Fault> suspected_;
};

// "bytes 32 to 47 of region 1"
std::string bytes_text(const Access& bytes);

// Each command alone. False if one is too far out of shape for the other rules to be applied.
bool check_commands(const std::vector<Segment>& segments, Faults& faults);
// What may run at the same time.
void check_ordering(const std::vector<Segment>& segments, Faults& faults, const Progress& progress);
// Who wrote each byte that is read.
void check_contents(const std::vector<Segment>& segments, Faults& faults, const Progress& progress);

}  // namespace npuscope::ethosu
