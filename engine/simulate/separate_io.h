#pragma once

#include <cstdint>
#include <map>

#include "graph/module.h"

// With Vela's --separate-io-regions, each stream has a memory for its inputs and one for its outputs.
namespace npuscope {

struct IoRegion {
  Tensors tensors;
  std::map<int, std::int64_t> offsets;  // by tensor id
  std::int64_t bytes = 0;
};

struct SeparateIo {
  IoRegion inputs;
  IoRegion outputs;
};

// For each ethos-u operator that has such regions, by its id. The file's plan gives the offsets, which are then not
// those of the arena. Throws where they cannot be told.
std::map<int, SeparateIo> separate_io_of(const Module& module);

}  // namespace npuscope
