#include <algorithm>
#include <map>
#include <set>

#include "backend/block_overlap.h"
#include "backend/io_regions.h"
#include "backend/segments.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "ethosu/hazards.h"
#include "ethosu/payload.h"
#include "ethosu/stream.h"
#include "formats/tflite/tflite.h"
#include "operators/npu/kernel.h"
#include "operators/tfl/opaque.h"
#include "passes/pass.h"

namespace npuscope::backend {
namespace {

// Region 0: weights, scale records, tables and constant operands, each stored once.
class Constants {
 public:
  // Growing would leave copies behind, so it starts with room for all that the plan may bring.
  explicit Constants(const Plan& plan) {
    std::int64_t room = 0;
    std::set<const ethosu::EncodedWeights*> counted;
    for (const Task& task : plan.tasks) {
      room += task.kind == Task::Kind::load_table ? ethosu::table_slots * ethosu::table_slot_bytes : 0;
      room += task.weights && counted.insert(task.weights.get()).second ? task.weights->bytes() : 0;
    }
    for (const Buffer& buffer : plan.buffers) {
      room += buffer.is_constant() ? round_up(std::ssize(buffer.owner->constant->bytes), 16) : 0;
    }
    bytes_.reserve(std::min(room, limits::file_bytes));
  }

  std::int64_t address_of(const Bytes& content) {
    const std::size_t hash = std::hash<std::string_view>()(text_of(content));
    for (auto [entry, end] = pieces_.equal_range(hash); entry != end; ++entry) {
      if (std::ranges::equal(content, ByteView(bytes_).subspan(entry->second.address, entry->second.length))) {
        return entry->second.address;
      }
    }
    const std::int64_t address = std::ssize(bytes_);
    pieces_.emplace(hash, ethosu::ByteRange{address, std::ssize(content)});
    bytes_.insert(bytes_.end(), content.begin(), content.end());
    bytes_.resize(round_up(std::ssize(bytes_), 16));
    return address;
  }
  [[nodiscard]] Bytes bytes() && { return std::move(bytes_); }

 private:
  Bytes bytes_;
  std::multimap<std::size_t, ethosu::ByteRange> pieces_;  // by the hash of their content
};

void overlap_kernels(const ethosu::Accelerator& accelerator, std::vector<ethosu::Job>& jobs) {
  const ethosu::Kernel* previous = nullptr;
  for (ethosu::Job& job : jobs) {
    if (auto* kernel = std::get_if<ethosu::Kernel>(&job)) {
      kernel->block_dependency = previous == nullptr ? 0 : block_overlap(accelerator, *previous, *kernel);
      previous = kernel;
    }
  }
}

class Emitter {
 public:
  Emitter(const Step& step, const PassContext& context)
      : options_(context.options),
        memory_(context.memory),
        plan_(*step.plan),
        module_(step.module),
        constants_(plan_) {}

  // The constants may be large, so each copy is given up as soon as the next is made.
  Program emit() && {
    replace_segments();
    program_.file = tflite::write(std::move(module_));
    program_.module = tflite::read(program_.file);
    return std::move(program_);
  }

 private:
  struct Place {
    int region = 0;
    std::int64_t address = 0;
  };

  void replace_segments() {
    std::vector<Segment> segments = segments_of(module_.main());
    if (options_.separate_io_regions) {
      module_.arena_offsets = lay_out_io(segments);
    }
    std::vector<Bytes> streams;
    streams.reserve(segments.size());
    for (const Segment& segment : segments) {
      streams.push_back(write_stream(segment));
    }
    const TensorRef constants = byte_tensor("ethos_u_constants", std::move(constants_).bytes());
    const TensorRef scratch = share(Tensor{
        .id = module_.next_tensor_id++, .name = "ethos_u_scratch", .type = {DataType::u8, {*plan_.arena_bytes}}});

    // A driver that has a fast memory refuses a fast scratch that is larger than that, so it is never the scratch.
    const TensorRef fast_scratch = share(Tensor{.id = module_.next_tensor_id++,
                                                .name = "ethos_u_fast_scratch",
                                                .type = {DataType::u8, {fast_scratch_bytes()}}});

    Graph& graph = module_.graphs.front();
    graph.operations.clear();
    for (std::size_t i = 0; i < segments.size(); ++i) {
      if (segments[i].is_on_cpu()) {
        graph.operations.push_back(segments[i].operations.front());
      } else if (!streams[i].empty()) {
        const TensorRef stream = byte_tensor("ethos_u_command_stream", std::move(streams[i]));
        graph.operations.push_back(custom_operator({stream, constants, scratch, fast_scratch}, segments[i]));
      }
    }
    module_.arena_offsets[scratch->id] = module_.arena_offsets[fast_scratch->id] = 0;
    for (const auto& [id, area] : plan_.areas) {
      if (const Buffer& buffer = plan_.buffers[area.buffer];
          buffer.address && buffer.region() == ethosu::arena_region) {
        module_.arena_offsets[id] = *buffer.address + area.offset;
      }
    }
  }

  // One that is unused is given 16 bytes, unless the dedicated SRAM is smaller still.
  [[nodiscard]] std::int64_t fast_scratch_bytes() const {
    constexpr std::int64_t usual = 16;
    const std::int64_t room = memory_.dedicated_sram() ? memory_.arena_cache_size.value_or(usual) : usual;
    return std::max(plan_.fast_bytes, std::min(room, usual));
  }

  void open_io_regions(const Segment& segment) {
    io_places_.clear();
    for (const auto& [tensors, region] :
         {std::pair(&segment.inputs, ethosu::input_region), std::pair(&segment.outputs, ethosu::output_region)}) {
      for (const TensorRef& tensor : *tensors) {
        const Place place{region, module_.arena_offsets.at(tensor->id)};
        require(io_places_.emplace(plan_.areas.at(tensor->id).buffer, place).second,
                "{} shares its buffer with another input or output", tensor->label());
      }
    }
  }

  Place place_of(std::size_t index) {
    const Buffer& buffer = plan_.buffers[index];
    if (buffer.is_constant()) {
      return {buffer.region(), constants_.address_of(buffer.owner->constant->bytes)};
    }
    return buffer.address ? Place{buffer.region(), *buffer.address} : io_places_.at(index);
  }

  // The plan knows no regions but its own.
  void use_io_regions(const Task& task, ethosu::Kernel& kernel) const {
    const auto move = [&](ethosu::FeatureMap& map, const Area& area) {
      if (const auto place = io_places_.find(area.buffer); place != io_places_.end()) {
        map.region = place->second.region;
      }
    };
    // An input that is broadcast has become the second.
    const bool is_swapped = kernel.input2 && task.inputs.front()->shape != task.outputs.front().shape;
    move(kernel.input, *task.inputs.at(is_swapped ? 1 : 0));
    if (kernel.input2) {
      move(kernel.input2->map, *task.inputs.at(is_swapped ? 0 : 1));
    }
    move(kernel.output, task.outputs.front());
  }

  TensorRef byte_tensor(std::string name, Bytes bytes) {
    const TensorType type{DataType::u8, {std::ssize(bytes)}};
    return share(Tensor{module_.next_tensor_id++, std::move(name), type,
                        share(Array{type.element, type.shape, std::move(bytes)})});
  }

  OperationRef custom_operator(Tensors inputs, const Segment& segment) {
    inputs.insert(inputs.end(), segment.inputs.begin(), segment.inputs.end());
    // The options are the FlexBuffer integer 1, which TFLite Micro's kernel insists on.
    const tfl::Opaque op{
        .builtin = "custom", .custom_code = std::string(tfl::ethosu_custom_code), .custom_options = {1, 4, 1}};
    return share(Operation{
        .op = op, .inputs = std::move(inputs), .outputs = segment.outputs, .id = module_.next_operation_id++});
  }

  std::int64_t address_of(const ethosu::EncodedWeights& weights) {
    const auto [entry, is_new] = weight_addresses_.try_emplace(&weights);
    return entry->second = is_new ? constants_.address_of(weights.joined()) : entry->second;
  }

  ethosu::Job job_for(const Task& task) {
    if (task.kind == Task::Kind::load_table) {
      const Bytes table = task.operation->op.as<npu::Kernel>()->table.bytes(task.operation->output()->element());
      return ethosu::Dma{.source = constants_.address_of(table),
                         .target = ethosu::table_address(*plan_.accelerator, task.table_slot),
                         .length = std::ssize(table)};
    }
    if (task.kind == Task::Kind::load_weights) {
      const Buffer& buffer = plan_.buffers[*task.staging];
      const ethosu::ByteRange piece = task.piece.value_or(ethosu::ByteRange{0, buffer.size});
      return ethosu::Dma{.source = address_of(*task.weights) + piece.address,
                         .target_region = buffer.region(),
                         .target = *buffer.address + piece.address,
                         .length = piece.length};
    }
    ethosu::Kernel kernel = kernel_of(plan_, task, [&](std::size_t index) { return place_of(index).address; });
    use_io_regions(task, kernel);
    if (task.staging) {
      task.weights->place(kernel, plan_.buffers[*task.staging].region(), *plan_.buffers[*task.staging].address);
    } else if (task.weights) {
      task.weights->place(kernel, ethosu::constants_region, address_of(*task.weights));
    }
    return kernel;
  }

  // Takes the segment's tasks from the plan. Empty if none of them is for the NPU.
  Bytes write_stream(const Segment& segment) {
    if (segment.is_on_cpu()) {
      ++next_task_;
      return {};
    }
    if (options_.separate_io_regions) {
      open_io_regions(segment);
    }
    std::size_t task = next_task_;
    std::vector<ethosu::Job> jobs;
    for (; next_task_ < plan_.tasks.size() && plan_.tasks[next_task_].kind != Task::Kind::cpu; ++next_task_) {
      jobs.push_back(job_for(plan_.tasks[next_task_]));
    }
    if (jobs.empty()) {
      return {};
    }
    overlap_kernels(*plan_.accelerator, jobs);
    jobs = ethosu::with_waits(*plan_.accelerator, jobs);
    // A wait belongs to the task that it holds back.
    std::vector<std::size_t>& tasks = program_.job_tasks.emplace_back();
    for (const ethosu::Job& job : jobs) {
      tasks.push_back(std::min(std::holds_alternative<ethosu::Wait>(job) ? task : task++, next_task_ - 1));
    }
    Bytes payload = ethosu::encode_stream(*plan_.accelerator, jobs);
    if (!options_.cop2_payload) {
      return payload;
    }
    return ethosu::wrap_cop2_payload(
        {plan_.accelerator, ethosu::unwrap_payload(payload).commands, options_.separate_io_regions},
        fast_scratch_bytes());
  }

  const Options& options_;
  const ethosu::MemorySystem& memory_;
  const Plan& plan_;
  Module module_;
  Constants constants_;
  std::map<const ethosu::EncodedWeights*, std::int64_t> weight_addresses_;
  std::map<std::size_t, Place> io_places_;  // of the current stream, by buffer
  Program program_;
  std::size_t next_task_ = 0;
};

Step run(const Step& step, const PassContext& context, Record& record) {
  auto program = std::make_shared<const Program>(Emitter(step, context).emit());
  std::int64_t commands = 0;
  for (const std::vector<std::size_t>& stream : program->job_tasks) {
    commands += std::ssize(stream);
  }
  record.outcome = count_of(commands, "command");
  return {step.module, step.plan, std::move(program)};
}

}  // namespace

Pass emit() {
  return {.name = "emit",
          .summary = "Writes the command streams, and packs them into a .tflite for TFLite Micro",
          .run = run,
          .is_required = true};
}

}  // namespace npuscope::backend
