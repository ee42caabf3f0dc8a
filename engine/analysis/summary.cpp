#include "analysis/summary.h"

#include "analysis/streams.h"
#include "ethosu/cost.h"
#include "operators/tfl/opaque.h"

namespace npuscope {

ProgramSummary summarize(const Program& program, const ethosu::MemorySystem& memory) {
  ProgramSummary summary;
  std::set<int> constants;
  std::int64_t fast_bytes = 0;
  std::set<int> fast_tensors;
  for (const auto& [operation, stream, bytes] : streams_of(program.module)) {
    summary.accelerator = stream.accelerator->name;
    ++summary.streams;
    summary.kernels += std::ranges::count_if(
        stream.jobs, [](const ethosu::Job& job) { return std::holds_alternative<ethosu::Kernel>(job); });
    summary.cycles += ethosu::estimate(stream, memory).cycles;
    summary.flash_bytes += operation->input(tfl::ethosu_stream_input)->size();
    if (constants.insert(operation->input(tfl::ethosu_constants_input)->id).second) {
      summary.flash_bytes += std::ssize(bytes->bytes);
    }
    if (const TensorRef& fast = operation->input(tfl::ethosu_fast_scratch_input);
        fast != operation->input(tfl::ethosu_scratch_input)) {
      fast_bytes = std::max(fast_bytes, fast->size());
      fast_tensors.insert(fast->id);
    }
  }
  for (const Graph& graph : program.module.graphs) {
    std::ranges::copy_if(graph.operations, std::back_inserter(summary.cpu_operations),
                         [](const OperationRef& operation) { return !tfl::is_ethosu(*operation); });
    for (const TensorRef& tensor : graph.tensors()) {
      const auto offset = program.module.arena_offsets.find(tensor->id);
      if (offset != program.module.arena_offsets.end() && !fast_tensors.contains(tensor->id)) {
        summary.arena_bytes = std::max(summary.arena_bytes, offset->second + tensor->type.bytes());
      }
    }
  }
  summary.sram_bytes = memory.dedicated_sram() ? fast_bytes : summary.arena_bytes;
  summary.milliseconds = 1e3 * static_cast<double>(summary.cycles) / memory.core_clock;
  return summary;
}

}  // namespace npuscope
