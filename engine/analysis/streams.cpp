#include "analysis/streams.h"

#include <set>

#include "base/error.h"
#include "ethosu/plausible.h"
#include "operators/tfl/opaque.h"

namespace npuscope {
namespace {

// The scratch tensors are only room: they hold no value until a stream writes one.
std::int64_t bytes_of_named_tensors(const Module& module) {
  std::int64_t bytes = 0;
  for (const Graph& graph : module.graphs) {
    std::set<TensorRef> scratch;
    for (const OperationRef& operation : graph.operations) {
      if (tfl::is_ethosu(*operation)) {
        scratch.insert({operation->input(tfl::ethosu_scratch_input), operation->input(tfl::ethosu_fast_scratch_input)});
      }
    }
    for (const TensorRef& tensor : graph.tensors()) {
      bytes += scratch.contains(tensor) ? 0 : tensor->type.bytes();
    }
  }
  return bytes;
}

}  // namespace

std::vector<EmbeddedStream> streams_of(const Module& module) {
  std::vector<EmbeddedStream> streams;
  std::int64_t bytes_with_values = bytes_of_named_tensors(module);
  for (const Graph& graph : module.graphs) {
    for (const OperationRef& operation : graph.operations) {
      if (tfl::is_ethosu(*operation)) {
        at(operation->label(), [&] {
          const ArrayRef payload = operation->input(tfl::ethosu_stream_input)->constant;
          const ArrayRef constants = operation->input(tfl::ethosu_constants_input)->constant;
          require(payload != nullptr, "its command stream is empty");
          streams.push_back({operation, ethosu::decode_stream(payload->bytes), constants ? constants : share(Array{})});
          bytes_with_values = ethosu::require_plausible(streams.back().stream, bytes_with_values);
        });
      }
    }
  }
  return streams;
}

}  // namespace npuscope
