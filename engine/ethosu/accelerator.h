#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ethosu/arithmetic.h"
#include "kernels/window.h"

namespace npuscope::ethosu {

// SHRAM, the NPU's own memory, is handed out in banks. The last two hold the tables.
inline constexpr int bank_bytes = 1024;
inline constexpr int table_banks = 2;
inline constexpr int table_slots = 8;
inline constexpr int table_slot_bytes = 256;

// The multiples of banks in which each kind of buffer is allocated.
struct Granules {
  int narrow_input = 0;  // 8 or 16 bits
  int wide_input = 0;    // 32 bits
  int accumulator = 0;
  int wide_accumulator = 0;
};

struct Accelerator {
  std::string_view name;
  std::uint32_t config_word = 0;
  int macs = 0;  // per cycle, over all cores
  int cores = 1;
  kernels::Extent microblock;
  int banks = 0;  // per core
  Granules granules;
  bool is_u65 = false;

  [[nodiscard]] int address_bits() const { return is_u65 ? 40 : 32; }
  [[nodiscard]] int bus_bytes() const { return is_u65 ? 16 : 8; }
  // How many of each may have been started and not yet finished.
  [[nodiscard]] int dmas_in_flight() const { return is_u65 ? 2 : 1; }
  [[nodiscard]] int kernels_in_flight() const { return 2; }
};

std::span<const Accelerator> accelerators();

// Throws for any other name, listing the known ones.
const Accelerator& accelerator_named(std::string_view name);

// Where in SHRAM a table slot starts.
std::int64_t table_address(const Accelerator& accelerator, int slot);

// If false, any kernel without a table may use those banks, and so destroys every table.
bool reserves_table_banks(const Accelerator& accelerator);

// How many banks, from bank 0, a kernel is free to overwrite.
int working_banks(const Accelerator& accelerator, const Arithmetic& arithmetic);

}  // namespace npuscope::ethosu
