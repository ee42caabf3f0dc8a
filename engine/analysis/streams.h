#pragma once

#include <vector>

#include "ethosu/stream.h"
#include "graph/module.h"

namespace npuscope {

struct EmbeddedStream {
  OperationRef operation;
  ethosu::Stream stream;
  ArrayRef constants;  // never null
};

// The command streams of a compiled module, graph by graph, in running order.
std::vector<EmbeddedStream> streams_of(const Module& module);

}  // namespace npuscope
