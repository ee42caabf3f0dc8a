#include "ethosu/accelerator.h"

#include <fmt/ranges.h>

#include <array>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace npuscope::ethosu {
namespace {

constexpr std::array<Accelerator, 6> known{{
    {"ethos-u55-32", 0x00001005, 32, 1, {1, 1, 4}, 16, {2, 4, 4, 4}, false},
    {"ethos-u55-64", 0x00001006, 64, 1, {1, 1, 8}, 16, {2, 4, 4, 8}, false},
    {"ethos-u55-128", 0x00001807, 128, 1, {1, 2, 8}, 24, {4, 8, 8, 12}, false},
    {"ethos-u55-256", 0x00003008, 256, 1, {2, 2, 8}, 48, {8, 16, 16, 20}, false},
    {"ethos-u65-256", 0x10003008, 256, 1, {2, 2, 8}, 48, {8, 16, 16, 20}, true},
    {"ethos-u65-512", 0x10006009, 512, 2, {2, 2, 8}, 48, {8, 16, 16, 20}, true},
}};

}  // namespace

std::span<const Accelerator> accelerators() { return known; }

const Accelerator& accelerator_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Accelerator& accelerator : known) {
    if (accelerator.name == name) {
      return accelerator;
    }
    names.push_back(accelerator.name);
  }
  const std::string remedy = fmt::format("Choose one of {}.", fmt::join(names, ", "));
  if (name.starts_with("ethos-u85")) {
    throw Unsupported("the Ethos-U85 is not supported", remedy);
  }
  throw InputError(fmt::format("there is no accelerator named '{}'", abbreviated(name)), remedy);
}

std::int64_t table_address(const Accelerator& accelerator, int slot) {
  return (accelerator.banks - table_banks) * bank_bytes + slot * table_slot_bytes;
}

bool reserves_table_banks(const Accelerator& accelerator) { return accelerator.banks > 16; }

int working_banks(const Accelerator& accelerator, const Arithmetic& arithmetic) {
  const bool keeps_tables = reserves_table_banks(accelerator) || arithmetic.activation == Activation::table;
  return accelerator.banks - (keeps_tables ? table_banks : 0);
}

}  // namespace npuscope::ethosu
