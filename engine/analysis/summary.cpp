#include "analysis/summary.h"

#include <iterator>
#include <numeric>
#include <optional>
#include <set>

#include "analysis/streams.h"
#include "ethosu/cost.h"
#include "operators/tfl/opaque.h"

namespace npuscope {
namespace {

// The most bytes alive at once among the tensors that have no planned offset.
std::int64_t unplanned_bytes(const Graph& graph, const Module& module) {
  const std::size_t end = graph.operations.size();
  std::map<int, std::pair<std::size_t, std::size_t>> lives;
  const auto touch = [&](const Tensors& tensors, std::size_t position) {
    for (const TensorRef& tensor : tensors) {
      if (tensor) {
        lives.try_emplace(tensor->id, position, position).first->second.second = position;
      }
    }
  };
  touch(graph.inputs, 0);
  for (std::size_t position = 0; position < end; ++position) {
    touch(graph.operations[position]->inputs, position);
    touch(graph.operations[position]->outputs, position);
  }
  touch(graph.outputs, end);
  for (const State& state : graph.states) {
    lives.erase(state.after->id);
  }

  std::vector<std::int64_t> alive(end + 2);
  for (const TensorRef& tensor : graph.tensors()) {
    if (!tensor->constant && !module.arena_offsets.contains(tensor->id) && lives.contains(tensor->id)) {
      const auto [first, last] = tensor->is_variable ? std::pair(std::size_t{0}, end) : lives.at(tensor->id);
      alive[first] += round_up(tensor->type.bytes(), 16);
      alive[last + 1] -= round_up(tensor->type.bytes(), 16);
    }
  }
  std::partial_sum(alive.begin(), alive.end(), alive.begin());
  return std::ranges::max(alive);
}

}  // namespace

ProgramSummary summarize(const Program& program, const ethosu::MemorySystem& memory) {
  ProgramSummary summary;
  std::int64_t fast_bytes = 0;
  bool needs_fast = false;
  std::set<int> fast_tensors;
  std::optional<std::int64_t> separate_scratch;
  for (const EmbeddedStream& embedded : streams_of(program.module)) {
    const auto& [operation, stream, constants] = embedded;
    summary.accelerator = stream.accelerator->name;
    ++summary.streams;
    summary.kernels += std::ranges::count_if(
        stream.jobs, [](const ethosu::Job& job) { return std::holds_alternative<ethosu::Kernel>(job); });
    summary.cycles += ethosu::estimate(stream, memory).cycles;
    if (stream.separate_io_regions) {
      separate_scratch = std::max(separate_scratch.value_or(0), operation->input(tfl::ethosu_scratch_input)->size());
    }

    if (embedded.has_fast_scratch()) {
      const TensorRef& fast = operation->input(tfl::ethosu_fast_scratch_input);
      fast_bytes = std::max(fast_bytes, fast->size());
      fast_tensors.insert(fast->id);
      needs_fast = needs_fast || embedded.writes_to(ethosu::fast_region);
    }
  }
  for (const Graph& graph : program.module.graphs) {
    std::ranges::copy_if(graph.operations, std::back_inserter(summary.cpu_operations),
                         [](const OperationRef& operation) { return !tfl::is_ethosu(*operation); });
    for (const TensorRef& tensor : graph.tensors()) {
      summary.flash_bytes += tensor->constant ? std::ssize(tensor->constant->bytes) : 0;
      const auto offset = program.module.arena_offsets.find(tensor->id);
      if (offset != program.module.arena_offsets.end() && !fast_tensors.contains(tensor->id)) {
        summary.arena_bytes = std::max(summary.arena_bytes, offset->second + tensor->type.bytes());
      }
    }
  }
  // One graph may call another, so their peaks add up.
  for (const Graph& graph : program.module.graphs) {
    summary.arena_bytes += unplanned_bytes(graph, program.module);
  }
  // With separate regions, every other tensor lies where the runtime chooses.
  summary.arena_bytes = separate_scratch.value_or(summary.arena_bytes);
  // A file compiled for a dedicated SRAM needs both of its buffers, even where they share one memory.
  summary.sram_bytes = memory.dedicated_sram() ? fast_bytes : summary.arena_bytes + (needs_fast ? fast_bytes : 0);
  summary.milliseconds = 1e3 * static_cast<double>(summary.cycles) / memory.core_clock;
  return summary;
}

}  // namespace npuscope
