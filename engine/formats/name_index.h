#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/spelling.h"

namespace npuscope {

// Finds a name as it is spelt, or else in any letter case.
class NameIndex {
 public:
  static constexpr std::int64_t several = -1;

  // Lists do repeat names. That matters only if one is used.
  void add(const std::string& name, std::int64_t number) {
    add_to(exact_, name, number);
    add_to(caseless_, caseless(name), number);
  }
  [[nodiscard]] bool empty() const { return exact_.empty(); }
  [[nodiscard]] std::optional<std::int64_t> find(const std::string& name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) {
      return found->second;
    }
    const auto found = caseless_.find(caseless(name));
    return found == caseless_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  using Numbers = std::unordered_map<std::string, std::int64_t>;

  static void add_to(Numbers& numbers, const std::string& name, std::int64_t number) {
    if (const auto [entry, is_new] = numbers.try_emplace(name, number); entry->second != number) {
      entry->second = several;
    }
  }

  Numbers exact_;
  Numbers caseless_;
};

}  // namespace npuscope
