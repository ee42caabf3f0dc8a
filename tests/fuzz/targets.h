#pragma once

#include <span>
#include <string_view>

#include "base/bytes.h"

namespace npuscope::fuzz {

// One parser, and the work that follows it.
struct Target {
  std::string_view name;
  bool is_text = false;
  // An InputError is a proper refusal. Any other exception is a finding.
  void (*take)(ByteView input) = nullptr;
};

std::span<const Target> targets();

// Throws, with the known names, if there is none.
const Target& target_named(std::string_view name);

}  // namespace npuscope::fuzz
