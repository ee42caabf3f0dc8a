#include "analysis/dataflow.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/last_writers.h"
#include "analysis/layer_drafts.h"
#include "analysis/stripes.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "ethosu/boxes.h"
#include "ethosu/disassemble.h"
#include "ethosu/feature_map.h"
#include "ethosu/payload.h"
#include "kernels/extent_shape.h"
#include "operators/tfl/opaque.h"

namespace npuscope {
namespace {

using ethosu::ByteRange;
using ethosu::Kernel;
using ethosu::MapUse;
using ethosu::shram_region;

constexpr std::size_t first_operand = tfl::ethosu_fast_scratch_input + 1;

// What one kernel, transfer or file's tensor left in memory.
struct Write {
  std::set<int> tensors;                       // whose values these are
  std::optional<std::int64_t> constant_shift;  // for a copy of constants: their address less this copy's
  std::vector<std::size_t> transfers;          // the DMA jobs that brought it, until a layer reads it
  std::size_t time = 0;                        // the job after the one that made the values
};

// What outlasts a stream: a later one may read a tensor that stayed in the scratch memory and has no name.
struct History {
  LastWriters arena{0};
  std::vector<Write> writes;
  std::map<int, TensorRef> tensors;
};

std::string description_of(const Kernel& kernel) {
  const std::string text = ethosu::describe(kernel);
  if (stripes::is_copy(kernel)) {
    return "COPY";
  }
  const bool only_looks_up = kernel.arithmetic.function == ethosu::Function::average_pool &&
                             kernel.arithmetic.window.taps() == 1 &&
                             kernel.arithmetic.activation == ethosu::Activation::table;
  return only_looks_up ? "TABLE" : text.substr(0, text.find(" → "));
}

bool is_dense(const ethosu::FeatureMap& map, const kernels::Extent& extent, std::int64_t element_bytes) {
  const std::int64_t pixel = extent.depth * element_bytes;
  return map.layout == ethosu::Layout::nhwc && (extent.width == 1 || map.stride_x == pixel) &&
         (extent.height == 1 || map.stride_y == extent.width * pixel);
}

// Follows the jobs of one stream, and adds its layers to the dataflow.
class StreamReader {
 public:
  // `offsets` are those of the operands and the variables, by tensor id, each in its own region.
  StreamReader(const std::map<int, std::int64_t>& offsets, const Tensors& variables, History& history, Dataflow& flow,
               int first_tensor)
      : offsets_(offsets),
        history_(history),
        flow_(flow),
        index_(flow.job_layers.size()),
        operation_(*flow.streams[index_].operation),
        stream_(flow.streams[index_].stream),

        owners_(stream_.jobs.size()),
        room_(room()),
        drafts_(stream_, first_tensor) {
    history_.arena.grow_to(room_);
    memories_.reserve(ethosu::region_count + 1);
    for (int region = 0; region < ethosu::region_count; ++region) {
      memories_.emplace_back(room_);
    }
    memories_.emplace_back(std::int64_t{stream_.accelerator->banks} * ethosu::bank_bytes);
    for (const TensorRef& variable : variables) {
      add_input(variable, ethosu::arena_region);
    }
    for (std::size_t i = first_operand; i < operation_.inputs.size(); ++i) {
      add_input(operation_.inputs[i], stream_.separate_io_regions ? ethosu::input_region : ethosu::arena_region);
    }
  }

  // Returns the next free tensor id.
  int read() {
    for (std::size_t job = 0; job < stream_.jobs.size(); ++job) {
      if (const auto* dma = std::get_if<ethosu::Dma>(&stream_.jobs[job])) {
        add_transfer(job, *dma);
      } else if (const auto* kernel = std::get_if<Kernel>(&stream_.jobs[job])) {
        at(ethosu::command_place(stream_.offsets[job]), [&] { add_kernel(job, *kernel); });
      }
    }
    for (const TensorRef& output : operation_.outputs) {
      add_output(output);
    }
    if (drafts_.size() == 0) {
      drafts_.add_without_kernels({});
    }
    share_out_jobs();
    for (std::size_t draft = 0; draft < drafts_.size(); ++draft) {
      publish(draft);
    }
    // Jobs and constants mean nothing to the next stream.
    for (Write& write : std::span(history_.writes).subspan(first_write_)) {
      write = {.tensors = std::move(write.tensors)};
    }
    return drafts_.tensor_of(drafts_.size());
  }

 private:
  [[nodiscard]] ByteRange range_of(const Tensor& tensor) const {
    const auto offset = offsets_.find(tensor.id);
    return {offset == offsets_.end() ? 0 : offset->second, tensor.type.bytes()};
  }

  // No region is larger than this.
  [[nodiscard]] std::int64_t room() const {
    std::int64_t room = 0;
    for (const Tensors* tensors : {&operation_.inputs, &operation_.outputs}) {
      for (const TensorRef& tensor : *tensors) {
        room = tensor ? std::max(room, range_of(*tensor).address + range_of(*tensor).length) : room;
      }
    }
    return std::min(round_up(room, 16), limits::arena_bytes);
  }

  LastWriters& memory(int region) {
    const bool has_fast = flow_.streams[index_].has_fast_scratch();
    const bool is_arena = region == ethosu::arena_region || (region == ethosu::fast_region && !has_fast);
    return is_arena ? history_.arena : memories_.at(region);
  }

  // Empty for a map that no region could hold.
  [[nodiscard]] std::vector<ByteRange> ranges_of(const MapUse& use) const {
    if (const ethosu::Access hull = hull_of(use); hull.begin < -room_ || hull.end > 2 * room_) {
      return {};
    }
    require<Unsupported>(use.extent.size() <= most_followed_elements,
                         "a feature map has {} elements, and layers are recovered only up to {}", use.extent.size(),
                         most_followed_elements);
    return element_ranges(use);
  }

  void record(int region, std::span<const ByteRange> ranges, Write write) {
    history_.writes.push_back(std::move(write));
    memory(region).write(ranges, static_cast<std::uint32_t>(history_.writes.size()));
  }

  // Whoever reads a transfer's bytes first takes the transfer over, in `transfers`.
  Write gather(int region, std::span<const ByteRange> ranges, std::vector<std::size_t>& transfers) {
    if (region == ethosu::constants_region) {
      return {.constant_shift = 0};
    }
    Write all;
    const std::vector<std::uint32_t> writers = memory(region).read(ranges);
    for (const std::uint32_t writer : writers) {
      Write& write = history_.writes[writer - 1];
      all.tensors.insert(write.tensors.begin(), write.tensors.end());
      all.time = std::max(all.time, write.time);
      all.constant_shift =
          writer == writers.front() || all.constant_shift == write.constant_shift ? write.constant_shift : std::nullopt;
      transfers.insert(transfers.end(), write.transfers.begin(), write.transfers.end());
      write.transfers.clear();
    }
    return all;
  }

  std::optional<ByteRange> in_constants(int region, const ByteRange& range, std::vector<std::size_t>& transfers) {
    const std::optional<std::int64_t> shift = gather(region, std::array{range}, transfers).constant_shift;
    return shift ? std::optional(ByteRange{range.address + *shift, range.length}) : std::nullopt;
  }

  std::optional<ethosu::CoreStreams> in_constants(const ethosu::CoreStreams& streams,
                                                  std::vector<std::size_t>& transfers) {
    ethosu::CoreStreams result;
    for (std::size_t core = 0; core < streams.cores.size(); ++core) {
      if (streams.cores[core].length > 0) {
        const std::optional<ByteRange> range = in_constants(streams.region, streams.cores[core], transfers);
        if (!range) {
          return std::nullopt;
        }
        result.cores[core] = *range;
      }
    }
    return result;
  }

  void add_input(const TensorRef& tensor, int region) {
    if (tensor && offsets_.contains(tensor->id)) {
      history_.tensors[tensor->id] = tensor;
      record(region, std::array{range_of(*tensor)}, {.tensors = {tensor->id}});
    }
  }

  void add_transfer(std::size_t job, const ethosu::Dma& dma) {
    std::vector<std::size_t> transfers{job};
    Write write = gather(dma.source_region, std::array{ByteRange{dma.source, dma.length}}, transfers);
    write.transfers = std::move(transfers);
    if (write.constant_shift) {
      *write.constant_shift += dma.source - dma.target;
    }
    record(dma.target_region.value_or(shram_region), std::array{ByteRange{dma.target, dma.length}}, std::move(write));
  }

  KernelReads reads_of(std::size_t job, const Kernel& kernel) {
    KernelReads reads{.piece = {job}};
    for (const MapUse& input : inputs_of(kernel)) {
      Write found = gather(input.map.region, ranges_of(input), reads.transfers);
      reads.input_time = reads.operands.empty() ? found.time : reads.input_time;
      reads.operands.push_back(std::move(found.tensors));
    }
    if (has_weights(kernel.arithmetic.function)) {
      reads.piece.weights = in_constants(kernel.weights, reads.transfers);
    }
    if (kernel.arithmetic.reads_scale_records()) {
      reads.piece.scales = in_constants(kernel.scales, reads.transfers);
    }
    if (const int bytes = kernel.arithmetic.table_bytes(); bytes > 0) {
      reads.table =
          in_constants(shram_region, {table_address(*stream_.accelerator, kernel.table_slot), bytes}, reads.transfers);
    }
    return reads;
  }

  void add_kernel(std::size_t job, const Kernel& kernel) {
    KernelReads reads = reads_of(job, kernel);
    const std::size_t index = drafts_.add(kernel, reads);

    reads.transfers.push_back(job);
    for (const std::size_t own : reads.transfers) {
      owners_[own] = index;
    }
    record(kernel.output.region, ranges_of(output_of(kernel)),
           {.tensors = {drafts_.tensor_of(index)}, .time = job + 1});
  }

  [[nodiscard]] bool writes_exactly(const LayerDraft& draft, const Tensor& output) const {
    const Kernel& kernel = drafts_.kernel_of(draft.layer.pieces.front());
    return !draft.output && draft.layer.extent.size() == output.size() &&
           size_of(kernel.arithmetic.output_type) == size_of(output.element()) &&
           kernel.output.bases[0] == range_of(output).address &&
           is_dense(kernel.output, draft.layer.extent, size_of(output.element()));
  }

  void add_output(const TensorRef& output) {
    std::vector<std::size_t> transfers;
    const int region = stream_.separate_io_regions ? ethosu::output_region : ethosu::arena_region;
    const std::set<int> writers = gather(region, std::array{range_of(*output)}, transfers).tensors;
    if (writers.size() == 1 && *writers.begin() >= drafts_.tensor_of(0) && transfers.empty()) {
      if (LayerDraft& draft = drafts_[*writers.begin() - drafts_.tensor_of(0)]; writes_exactly(draft, *output)) {
        draft.output = output;
        return;
      }
    }
    for (const std::size_t transfer : transfers) {
      owners_[transfer] = drafts_.size();
    }
    drafts_.add_without_kernels({.operands = {writers}, .output = output});
  }

  // A wait, or a transfer that nothing reads, goes with the next kernel.
  void share_out_jobs() {
    std::size_t next = drafts_.latest().value_or(drafts_.size() - 1);
    for (std::size_t job = owners_.size(); job-- > 0;) {
      next = std::holds_alternative<Kernel>(stream_.jobs[job]) ? owners_[job].value_or(next) : next;
      owners_[job] = owners_[job].value_or(next);
    }
    std::vector<std::size_t>& layers = flow_.job_layers.emplace_back();
    for (std::size_t job = 0; job < owners_.size(); ++job) {
      const std::size_t owner = owners_[job].value_or(next);
      drafts_[owner].layer.jobs.push_back(job);
      layers.push_back(flow_.layers.size() + owner);
    }
  }

  void publish(std::size_t index) {
    LayerDraft& draft = drafts_[index];
    Layer& layer = draft.layer;
    layer.stream = index_;
    RecoveredOperator definition{"OUTPUT"};
    TensorRef output = draft.output;
    if (!layer.pieces.empty()) {
      const Kernel& kernel = drafts_.kernel_of(layer.pieces.front());
      definition = {description_of(kernel), kernel};
      const Shape shape = shape_of(layer.extent);
      output = output ? output
                      : share(Tensor{.id = drafts_.tensor_of(index), .type = {kernel.arithmetic.output_type, shape}});
    }
    history_.tensors[drafts_.tensor_of(index)] = output;

    Operation operation{.op = std::move(definition),
                        .outputs = output ? Tensors{output} : Tensors(),
                        .id = static_cast<int>(flow_.layers.size()),
                        .origins = {operation_.id}};
    for (const std::set<int>& operand : draft.operands) {
      Tensors& tensors = layer.operands.emplace_back();
      for (const int id : operand) {
        tensors.push_back(history_.tensors.at(id));
      }
      operation.inputs.insert(operation.inputs.end(), tensors.begin(), tensors.end());
    }
    flow_.graph.operations.push_back(share(std::move(operation)));
    flow_.layers.push_back(std::move(layer));
  }

  const std::map<int, std::int64_t>& offsets_;
  History& history_;
  Dataflow& flow_;
  std::size_t index_;
  const Operation& operation_;
  const ethosu::Stream& stream_;
  std::vector<std::optional<std::size_t>> owners_;  // for each job, its draft
  std::int64_t room_;
  std::vector<LastWriters> memories_;  // the regions but for the arena, then SHRAM
  std::size_t first_write_ = history_.writes.size();
  LayerDrafts drafts_;
};

void add_cpu_layer(Operation operation, Dataflow& flow) {
  operation.origins = {operation.id};
  operation.id = static_cast<int>(flow.layers.size());
  operation.stays_on_cpu = Refusal{"compiled", "the file's compiler left it there"};
  flow.graph.operations.push_back(share(std::move(operation)));
  flow.layers.emplace_back();
}

}  // namespace

std::vector<Shape> RecoveredOperator::infer(const Operation& operation) const { return tfl::Opaque().infer(operation); }

Array RecoveredOperator::evaluate(const Call& /*call*/) const {
  fail<Unsupported>("a recovered layer runs only as part of its command stream");
}

const Kernel& Dataflow::kernel(const Layer& layer, const Piece& piece) const {
  return std::get<Kernel>(streams.at(layer.stream.value_or(0)).stream.jobs[piece.job]);
}

std::optional<std::int64_t> Dataflow::offset(const Layer& layer) const {
  if (!layer.stream || layer.jobs.empty()) {
    return std::nullopt;
  }
  return streams[*layer.stream].stream.offsets[layer.pieces.empty() ? layer.jobs.front() : layer.pieces.front().job];
}

std::string Dataflow::label(std::size_t layer) const {
  const Operation& operation = *graph.operations.at(layer);
  return fmt::format("layer {} ({}{})", layer, printable(operation.op.title()),
                     operation.outputs.empty() ? "" : " → " + type_text(operation.output()->type));
}

Dataflow recover_dataflow(const Module& module) {
  const Graph& main = module.main();
  Dataflow flow{streams_of(module), {main.name, main.inputs, main.outputs, {}, main.states}};
  const std::map<int, SeparateIo> separate = separate_io_where_known(module);
  int next_tensor = module.next_tensor_id;
  History history;
  for (const Graph& graph : module.graphs) {
    Tensors variables = graph.tensors();
    std::erase_if(variables, [](const TensorRef& tensor) { return !tensor->is_variable; });
    for (const OperationRef& operation : graph.operations) {
      if (tfl::is_ethosu(*operation)) {
        const auto io = separate.find(operation->id);
        std::map<int, std::int64_t> own;
        if (io != separate.end()) {
          own = io->second.inputs.offsets;
          own.insert(io->second.outputs.offsets.begin(), io->second.outputs.offsets.end());
        }
        const auto& offsets = io == separate.end() ? module.arena_offsets : own;
        next_tensor =
            at(operation->label(), [&] { return StreamReader(offsets, variables, history, flow, next_tensor).read(); });
      } else {
        add_cpu_layer(*operation, flow);
      }
    }
  }
  return flow;
}

}  // namespace npuscope
