#include "analysis/streams.h"

#include "base/error.h"
#include "operators/tfl/opaque.h"

namespace npuscope {

std::vector<EmbeddedStream> streams_of(const Module& module) {
  std::vector<EmbeddedStream> streams;
  for (const Graph& graph : module.graphs) {
    for (const OperationRef& operation : graph.operations) {
      if (tfl::is_ethosu(*operation)) {
        at(operation->label(), [&] {
          const ArrayRef payload = operation->input(tfl::ethosu_stream_input)->constant;
          const ArrayRef constants = operation->input(tfl::ethosu_constants_input)->constant;
          require(payload != nullptr, "its command stream is empty");
          streams.push_back({operation, ethosu::decode_stream(payload->bytes), constants ? constants : share(Array{})});
        });
      }
    }
  }
  return streams;
}

}  // namespace npuscope
