#include "analysis/streams.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "ethosu/plausible.h"
#include "formats/tally.h"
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

// Operators may share a stream, so all are counted before any is decoded.
void check_size(const Module& module) {
  Tally tally;
  for (const Graph& graph : module.graphs) {
    for (const OperationRef& operation : graph.operations) {
      if (tfl::is_ethosu(*operation)) {
        at(operation->label(), [&] {
          const ArrayRef payload = operation->input(tfl::ethosu_stream_input)->constant;
          require(payload != nullptr, "its command stream is empty");
          tally.add_stream(payload->bytes);
        });
      }
    }
  }
}

}  // namespace

bool EmbeddedStream::has_fast_scratch() const {
  return operation->input(tfl::ethosu_fast_scratch_input) != operation->input(tfl::ethosu_scratch_input);
}

bool EmbeddedStream::writes_to(int region) const {
  return std::ranges::any_of(stream.jobs, [&](const ethosu::Job& job) {
    const auto* kernel = std::get_if<ethosu::Kernel>(&job);
    const auto* dma = std::get_if<ethosu::Dma>(&job);
    return (kernel != nullptr && kernel->output.region == region) || (dma != nullptr && dma->target_region == region);
  });
}

std::vector<EmbeddedStream> streams_of(const Module& module) {
  check_size(module);
  std::vector<EmbeddedStream> streams;
  std::int64_t bytes_with_values = bytes_of_named_tensors(module);
  for (const Graph& graph : module.graphs) {
    for (const OperationRef& operation : graph.operations) {
      if (tfl::is_ethosu(*operation)) {
        at(operation->label(), [&] {
          const ArrayRef payload = operation->input(tfl::ethosu_stream_input)->constant;
          const ArrayRef constants = operation->input(tfl::ethosu_constants_input)->constant;
          streams.push_back({operation, ethosu::decode_stream(payload->bytes), constants ? constants : share(Array{})});
          bytes_with_values = ethosu::require_plausible(streams.back().stream, bytes_with_values);
        });
      }
    }
  }
  return streams;
}

std::map<int, SeparateIo> separate_io_where_known(const Module& module) {
  try {
    return separate_io_of(module);
  } catch (const Unsupported&) {
    return {};
  }
}

}  // namespace npuscope
