#include "analysis/check_program.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "analysis/streams.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "ethosu/disassemble.h"
#include "ethosu/payload.h"
#include "operators/tfl/opaque.h"
#include "operators/tfl/reshape.h"
#include "simulate/separate_io.h"

namespace npuscope {
namespace {

using ethosu::Access;

constexpr std::int64_t alignment = 16;

// The driver is handed pointers into the file, so some copy of the bytes must start at a multiple of 16.
class AlignedContents {
 public:
  explicit AlignedContents(ByteView file) : file_(file) {}

  bool has(const ArrayRef& content) {
    const auto [entry, is_new] = known_.try_emplace(content.get());
    return entry->second = is_new ? find(content->bytes) : entry->second;
  }

 private:
  // Streams lie next to each other, so the search spreads out from the last find.
  bool find(ByteView content) {
    for (std::int64_t distance = 0; distance <= std::ssize(file_); distance += alignment) {
      for (const std::int64_t offset : {last_ - distance, last_ + distance}) {
        if (offset >= 0 && offset + std::ssize(content) <= std::ssize(file_) &&
            (content.empty() || std::memcmp(&file_[offset], content.data(), content.size()) == 0)) {
          last_ = offset;
          return true;
        }
      }
    }
    return false;
  }

  ByteView file_;
  std::int64_t last_ = 0;
  std::map<const Array*, bool> known_;
};

class Checker {
 public:
  Checker(const Program& program, const Board& board, const Progress& progress)
      : program_(program),
        board_(board),
        progress_(progress),
        streams_(streams_of(program.module)),
        separate_io_(separate_io_of(program.module)) {}

  std::vector<ProgramFault> check() && {
    for (const Graph& graph : program_.module.graphs) {
      check(graph);
      check_segments();
    }
    faults_.resize(std::min(faults_.size(), ethosu::most_faults));
    return std::move(faults_);
  }

 private:
  void add(const OperationRef& operation, std::string rule, const std::string& message) {
    faults_.push_back({.fault = {std::move(rule), message},
                       .operation = operation,
                       .text = operation ? fmt::format("{}: {}", operation->label(), message) : message});
  }

  // With separate regions for inputs and outputs, the plan says nothing about the arena.
  [[nodiscard]] std::optional<Access> bytes_of(const TensorRef& tensor) const {
    if (!tensor || tensor->constant || tensor->size() == 0 || !separate_io_.empty() ||
        !program_.module.arena_offsets.contains(tensor->id)) {
      return std::nullopt;
    }
    const std::int64_t offset = program_.module.arena_offsets.at(tensor->id);
    return Access{ethosu::arena_region, offset, offset + tensor->type.bytes()};
  }

  void check(const Graph& graph) {
    std::map<int, std::size_t> last_use;
    std::set<int> results;
    for (std::size_t position = 0; position < graph.operations.size(); ++position) {
      for (const TensorRef& output : graph.operations[position]->outputs) {
        results.insert(output->id);
      }
      for (const TensorRef& input : graph.operations[position]->inputs) {
        if (input) {
          last_use[input->id] = position;
        }
      }
    }
    alive_.clear();
    for (const TensorRef& tensor : graph.tensors()) {
      if (const std::optional<Access> bytes = bytes_of(tensor); bytes && bytes->begin % alignment != 0) {
        add(nullptr, "alignment",
            fmt::format("{} is planned at {}, which is not a multiple of 16", tensor->label(), bytes->begin));
      }
      if (tensor->is_variable && !results.contains(tensor->id)) {
        last_use[tensor->id] = graph.operations.size();
        give_value(nullptr, tensor);
      }
    }
    for (const TensorRef& output : graph.outputs) {
      last_use[output->id] = graph.operations.size();
    }
    for (const TensorRef& input : graph.inputs) {
      give_value(nullptr, input);
    }
    for (std::size_t position = 0; position < graph.operations.size(); ++position) {
      const OperationRef& operation = graph.operations[position];
      const auto retire_before = [&](std::size_t next) {
        std::erase_if(alive_, [&](const TensorRef& tensor) {
          const auto found = last_use.find(tensor->id);
          return found == last_use.end() || found->second < next;
        });
      };
      // A stream may reuse the bytes of its inputs. A CPU kernel may not, unless it only copies them.
      const bool reuses_inputs = tfl::is_ethosu(*operation) || is_reshape_in_place(*operation);
      retire_before(reuses_inputs ? position + 1 : position);
      if (tfl::is_ethosu(*operation)) {
        add_segment();
      }
      for (const TensorRef& output : operation->outputs) {
        if (reuses_inputs) {
          alive_.push_back(output);
        } else if (!is_new_state(graph, output)) {
          give_value(operation, output);
        }
      }
    }
  }

  static bool is_new_state(const Graph& graph, const TensorRef& tensor) {
    return std::ranges::find(graph.states, tensor, &State::after) != graph.states.end();
  }

  [[nodiscard]] bool is_reshape_in_place(const Operation& operation) const {
    return operation.op.as<tfl::Reshape>() != nullptr && bytes_of(operation.input()) == bytes_of(operation.output());
  }

  void give_value(const OperationRef& operation, const TensorRef& tensor) {
    const std::optional<Access> bytes = bytes_of(tensor);
    if (!bytes) {
      return;
    }
    for (const TensorRef& other : alive_) {
      const std::optional<Access> kept = bytes_of(other);
      const std::optional<Access> shared = kept ? ethosu::first_overlap({*bytes}, {*kept}) : std::nullopt;
      if (shared && other != tensor) {
        add(operation, "overlap",
            fmt::format("{} shares bytes {} to {} of the arena with {}, which is still needed", tensor->label(),
                        shared->begin, shared->end - 1, other->label()));
      }
    }
    alive_.push_back(tensor);
    overwritten_.push_back(*bytes);
  }

  void check_target(const EmbeddedStream& embedded) {
    const ethosu::Accelerator* own = embedded.stream.accelerator;
    const ethosu::Accelerator* wanted = board_.accelerator ? board_.accelerator : streams_.front().stream.accelerator;
    if (own != wanted) {
      add(embedded.operation, "target",
          fmt::format("it was compiled for {}, and the driver of an {} refuses it", own->name, wanted->name));
    }
    const Tensor& fast = *embedded.operation->input(tfl::ethosu_fast_scratch_input);
    if (!board_.memory || !embedded.has_fast_scratch()) {
      return;
    }
    const ethosu::MemorySystem& memory = *board_.memory;
    if (!memory.dedicated_sram() && embedded.writes_to(ethosu::fast_region)) {
      add(embedded.operation, "target",
          fmt::format("it needs a dedicated SRAM, and in {} those bytes are the arena's",
                      printable(memory.memory_mode)));
    } else if (memory.dedicated_sram() && memory.arena_cache_size && fast.size() > *memory.arena_cache_size) {
      add(embedded.operation, "target",
          fmt::format("it needs {} bytes of dedicated SRAM, and {} has {}", fast.size(), printable(memory.memory_mode),
                      *memory.arena_cache_size));
    }
  }

  void check_container(const EmbeddedStream& embedded) {
    const OperationRef& operation = embedded.operation;
    for (const auto& [input, name] : {std::pair(tfl::ethosu_stream_input, "command stream is"),
                                      std::pair(tfl::ethosu_constants_input, "constants are")}) {
      if (const ArrayRef& content = operation->input(input)->constant; content && !aligned_.has(content)) {
        add(operation, "alignment", fmt::format("its {} not at a multiple of 16 bytes in the file", name));
      }
    }
    if (const TensorRef& scratch = operation->input(tfl::ethosu_scratch_input);
        scratch->size() > 0 && separate_io_.empty() && bytes_of(scratch).value_or(Access{.begin = -1}).begin != 0) {
      add(operation, "overlap", "its scratch tensor is not planned at the start of the arena");
    }
  }

  static void share_separately(const SeparateIo& io, ethosu::Segment& segment) {
    const auto share = [&](const IoRegion& memory, int region, std::vector<ethosu::SharedTensor>& list) {
      segment.region_sizes[region] = memory.bytes;
      for (const TensorRef& tensor : memory.tensors) {
        const std::int64_t offset = memory.offsets.at(tensor->id);
        list.push_back({tensor->label(), {region, offset, offset + tensor->type.bytes()}});
      }
    };
    share(io.inputs, ethosu::input_region, segment.inputs);
    share(io.outputs, ethosu::output_region, segment.outputs);
  }

  void share_through_arena(const EmbeddedStream& embedded, ethosu::Segment& segment) {
    const Operation& operation = *embedded.operation;
    const auto share_with_stream = [&](std::vector<ethosu::SharedTensor>& list, const TensorRef& tensor) {
      if (const std::optional<Access> bytes = bytes_of(tensor)) {
        list.push_back({tensor->label(), *bytes});
        segment.region_sizes[bytes->region] = std::max(segment.region_sizes[bytes->region], bytes->end);
      } else if (tensor && !tensor->constant && tensor->size() > 0) {
        add(embedded.operation, "out-of-range", fmt::format("{} has no place in the arena", tensor->label()));
      }
    };
    for (std::size_t i = tfl::ethosu_fast_scratch_input + 1; i < operation.inputs.size(); ++i) {
      if (operation.inputs[i] && !operation.inputs[i]->is_variable) {
        share_with_stream(segment.inputs, operation.inputs[i]);
      }
    }
    for (const TensorRef& output : operation.outputs) {
      share_with_stream(segment.outputs, output);
    }
    for (const TensorRef& tensor : alive_) {
      if (tensor->is_variable) {
        share_with_stream(segment.inputs, tensor);
        share_with_stream(segment.outputs, tensor);
      } else if (const std::optional<Access> bytes = bytes_of(tensor)) {
        segment.bystanders.push_back({tensor->label(), *bytes});
      }
    }
  }

  [[nodiscard]] ethosu::Segment segment_of(const EmbeddedStream& embedded) {
    const Operation& operation = *embedded.operation;
    const Tensor& scratch = *operation.input(tfl::ethosu_scratch_input);
    const Tensor& fast = *operation.input(tfl::ethosu_fast_scratch_input);
    ethosu::Segment segment{
        .stream = embedded.stream,
        .constants = embedded.constants->bytes,
        .region_sizes = {std::ssize(embedded.constants->bytes), scratch.type.bytes(), fast.type.bytes()},
        .fast_is_arena = !embedded.has_fast_scratch()};
    if (const auto io = separate_io_.find(operation.id); io != separate_io_.end()) {
      share_separately(io->second, segment);
    } else {
      share_through_arena(embedded, segment);
    }
    // The runtime reserves whole multiples of 16 bytes, and the NPU may touch them.
    for (std::size_t region = ethosu::arena_region; region < segment.region_sizes.size(); ++region) {
      segment.region_sizes[region] = round_up(segment.region_sizes[region], alignment);
      require<Unsupported>(segment.region_sizes[region] <= limits::arena_bytes,
                           "a memory of {} bytes is past the limit of {}", segment.region_sizes[region],
                           limits::arena_bytes);
    }
    return segment;
  }

  void add_segment() {
    const EmbeddedStream& embedded = streams_[next_stream_++];
    check_target(embedded);
    check_container(embedded);
    segments_.push_back(segment_of(embedded));
    segments_.back().overwritten = std::exchange(overwritten_, {});
  }

  void check_segments() {
    const std::size_t first = next_stream_ - segments_.size();
    for (ethosu::Fault& fault : ethosu::check(std::exchange(segments_, {}), progress_)) {
      const std::size_t index = first + fault.place.segment;
      const ethosu::Stream& stream = streams_[index].stream;
      ProgramFault found{fault, streams_[index].operation, index, {}, fmt::format("stream {}", index)};
      if (const std::optional<std::size_t> job = fault.place.job) {
        found.offset = stream.offsets[*job];
        found.text +=
            fmt::format(", {} ({})", ethosu::command_place(*found.offset), ethosu::describe(stream.jobs[*job]));
      }
      found.text += ": " + fault.message;
      faults_.push_back(std::move(found));
    }
  }

  const Program& program_;
  const Board& board_;
  const Progress& progress_;
  std::vector<EmbeddedStream> streams_;
  std::map<int, SeparateIo> separate_io_;
  AlignedContents aligned_{program_.file};
  std::size_t next_stream_ = 0;
  std::vector<ethosu::Segment> segments_;  // of the current graph
  std::vector<Access> overwritten_;        // by the CPU, since the last of them
  Tensors alive_;                          // hold a value that is still needed
  std::vector<ProgramFault> faults_;
};

}  // namespace

std::vector<ProgramFault> check_program(const Program& program, const Board& board, const Progress& progress) {
  return Checker(program, board, progress).check();
}

}  // namespace npuscope
