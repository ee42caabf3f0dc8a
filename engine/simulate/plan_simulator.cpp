#include "simulate/plan_simulator.h"

#include "base/error.h"
#include "base/limits.h"
#include "kernels/movement.h"
#include "operators/npu/kernel.h"
#include "simulate/module_simulator.h"

namespace npuscope {
namespace {

// The arena, with the buffer that last wrote each byte.
class Buffers {
 public:
  explicit Buffers(const Plan& plan) : plan_(plan) {
    std::int64_t end = 0;
    for (const Buffer& buffer : plan.buffers) {
      addresses_.push_back(buffer.address.value_or(end));
      end = std::max(end, buffer.is_constant() ? 0 : addresses_.back() + buffer.size);
    }
    require(end <= limits::arena_bytes, "its buffers take {} bytes, and the limit is {}", end, limits::arena_bytes);
    bytes_.resize(end);
    writers_.resize(end, nobody);
  }

  [[nodiscard]] ArrayRef read(const Area& area) const {
    const Buffer& buffer = plan_.buffers[area.buffer];
    if (buffer.is_constant()) {
      return share(
          kernels::gather(buffer.owner->constant->bytes.data(), area.offset, area.strides, area.element, area.shape));
    }
    for_each_byte(area, [&](std::int64_t address) {
      if (const std::int32_t writer = writers_[address]; std::cmp_not_equal(writer, area.buffer)) {
        fail<ExecutionFault>(
            "it reads {} at address {}, which {}", buffer.owner->label(), address,
            writer == nobody ? "nothing has written" : plan_.buffers[writer].owner->label() + " has overwritten");
      }
    });
    return share(kernels::gather(bytes_.data(), start_of(area), area.strides, area.element, area.shape));
  }

  void write(const Area& area, const Array& value) {
    for_each_byte(area, [&](std::int64_t address) { writers_[address] = static_cast<std::int32_t>(area.buffer); });
    kernels::scatter(value, bytes_.data(), start_of(area), area.strides);
  }

  void forget_all_but_variables() {
    std::ranges::replace_if(
        writers_, [&](std::int32_t writer) { return writer != nobody && !plan_.buffers[writer].owner->is_variable; },
        nobody);
  }

 private:
  static constexpr std::int32_t nobody = -1;

  [[nodiscard]] std::int64_t start_of(const Area& area) const { return addresses_[area.buffer] + area.offset; }

  template <class Visit>
  void for_each_byte(const Area& area, const Visit& visit) const {
    const Buffer& buffer = plan_.buffers[area.buffer];
    const int width = size_of(area.element);
    for_each_offset(area.shape, area.strides, area.offset, [&](std::int64_t offset) {
      if (offset < 0 || offset + width > buffer.size) {
        fail<ExecutionFault>("it reaches byte {} of {}, which has {}", offset, buffer.owner->label(), buffer.size);
      }
      for (int byte = 0; byte < width; ++byte) {
        visit(addresses_[area.buffer] + offset + byte);
      }
    });
  }

  const Plan& plan_;
  std::vector<std::int64_t> addresses_;
  Bytes bytes_;
  std::vector<std::int32_t> writers_;
};

class PlanSimulator final : public Simulator {
 public:
  PlanSimulator(const Step& step, UnknownOperators unknown)
      : step_(step), plan_(*step.plan), buffers_(plan_), host_(step.module, unknown) {
    for (const TensorRef& tensor : step.module.main().tensors()) {
      if (tensor->is_variable && plan_.areas.contains(tensor->id)) {
        buffers_.write(plan_.areas.at(tensor->id), *initial_value(*tensor));
      }
    }
  }

  Inference run(const std::vector<ArrayRef>& inputs, Keep keep, const Progress& progress) override {
    const Graph& graph = step_.module.main();
    check_inputs(graph, inputs);
    host_.start_inference(progress);
    buffers_.forget_all_but_variables();
    Inference inference;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      write(*graph.inputs[i], inputs[i]);
    }
    for (std::size_t index = 0; index < plan_.tasks.size(); ++index) {
      progress.report("Simulating the plan", index, plan_.tasks.size());
      const Task& task = plan_.tasks[index];
      run_task(task, keep == Keep::everything ? &inference : nullptr);
      const bool is_last_part = index + 1 == plan_.tasks.size() || plan_.tasks[index + 1].operation != task.operation;
      if (keep == Keep::everything && is_last_part) {
        for (const TensorRef& output : task.operation->outputs) {
          inference.tensors[output->id] = at(task.operation->label(), [&] { return read(*output); });
        }
      }
    }
    for (const TensorRef& output : graph.outputs) {
      inference.outputs.push_back(at("the caller", [&] { return read(*output); }));
    }
    for (const State& state : graph.states) {
      if (!plan_.areas.contains(state.before->id)) {
        write(*state.before, read(*state.after));
      }
    }
    return inference;
  }

 private:
  [[nodiscard]] ArrayRef read(const Tensor& tensor) const {
    if (tensor.constant) {
      return tensor.constant;
    }
    const auto area = plan_.areas.find(tensor.id);
    if (area != plan_.areas.end()) {
      return buffers_.read(area->second);
    }
    return unplanned_.contains(tensor.id) ? unplanned_.at(tensor.id) : initial_value(tensor);
  }

  void write(const Tensor& tensor, const ArrayRef& value) {
    if (const auto area = plan_.areas.find(tensor.id); area != plan_.areas.end()) {
      buffers_.write(area->second, *value);
    } else {
      unplanned_[tensor.id] = value;
    }
  }

  void run_task(const Task& task, Inference* record) {
    if (task.kind == Task::Kind::cpu || !plan_.is_scheduled) {
      run_whole(*task.operation);
      tables_.clear();
      return;
    }
    at(task.operation->label(), [&] {
      if (task.kind == Task::Kind::load_table) {
        load_table(task);
        return;
      }
      const ArrayRef result = compute(task);
      buffers_.write(task.outputs.front(), *result);
      if (record) {
        record->kernels.push_back({.value = result});
      }
    });
  }

  void run_whole(const Operation& operation) {
    std::vector<ArrayRef> operands;
    for (const TensorRef& input : operation.inputs) {
      operands.push_back(input ? at(operation.label(), [&] { return read(*input); }) : nullptr);
    }
    const std::vector<ArrayRef> results = host_.run_operation(operation, operands);
    for (std::size_t i = 0; i < results.size(); ++i) {
      write(*operation.outputs[i], results[i]);
    }
  }

  void load_table(const Task& task) {
    Bytes table = task.operation->op.as<npu::Kernel>()->table.bytes(task.operation->output()->element());
    const auto end_of = [](int slot, const Bytes& bytes) {
      return slot + std::ssize(bytes) / ethosu::table_slot_bytes;
    };
    std::erase_if(tables_, [&](const auto& loaded) {
      return loaded.first < end_of(task.table_slot, table) && task.table_slot < end_of(loaded.first, loaded.second);
    });
    tables_[task.table_slot] = std::move(table);
  }

  [[nodiscard]] ethosu::DecodedWeights weights_of(const Task& task, const npu::Kernel& kernel) const {
    if (!ethosu::has_weights(kernel.function)) {
      return {};
    }
    if (!task.weights) {
      return {kernel.weights(*task.operation), kernel.scale_records(*task.operation)};
    }
    const auto& [weights, scales] = *task.weights;
    return ethosu::decode_weights(*plan_.accelerator, ethosu::weight_layout(kernel_of(plan_, task)),
                                  {weights[0], weights[1]}, {scales[0], scales[1]});
  }

  ArrayRef compute(const Task& task) {
    std::vector<ArrayRef> operands;
    operands.reserve(task.inputs.size());
    for (const std::optional<Area>& area : task.inputs) {
      operands.push_back(buffers_.read(*area));
    }
    const auto* kernel = task.operation->op.as<npu::Kernel>();
    const bool uses_table = kernel != nullptr && !kernel->table.empty();
    if (!uses_table && !ethosu::reserves_table_banks(*plan_.accelerator)) {
      tables_.clear();
    }
    if (kernel == nullptr) {
      return operands.front();
    }
    const Area& output = task.outputs.front();
    const ByteView table = uses_table ? tables_[task.table_slot] : ByteView();
    require<ExecutionFault>(!uses_table || table.size() == kernel->table.bytes(output.element).size(),
                            "its table is not in slot {}", task.table_slot);
    const ethosu::DecodedWeights decoded = weights_of(task, *kernel);
    return share(kernel->compute(operands, {output.element, output.shape},
                                 {.weights = decoded.weights, .scale_records = decoded.scale_records, .table = table}));
  }

  Step step_;
  const Plan& plan_;
  Buffers buffers_;
  ModuleSimulator host_;
  Values unplanned_;
  std::map<int, Bytes> tables_;  // by first slot
};

}  // namespace

std::unique_ptr<Simulator> make_plan_simulator(const Step& step, UnknownOperators unknown) {
  return std::make_unique<PlanSimulator>(step, unknown);
}

}  // namespace npuscope
