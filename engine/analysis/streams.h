#pragma once

#include <map>
#include <vector>

#include "ethosu/stream.h"
#include "graph/module.h"
#include "simulate/separate_io.h"

namespace npuscope {

struct EmbeddedStream {
  OperationRef operation;
  ethosu::Stream stream;
  ArrayRef constants;  // never null

  // False if regions 1 and 2 are both the arena.
  [[nodiscard]] bool has_fast_scratch() const;
  [[nodiscard]] bool writes_to(int region) const;
};

// The command streams of a compiled module, graph by graph, in running order.
std::vector<EmbeddedStream> streams_of(const Module& module);

// Empty where they cannot be worked out. The streams cannot be executed then, but their commands are worth reading.
std::map<int, SeparateIo> separate_io_where_known(const Module& module);

}  // namespace npuscope
