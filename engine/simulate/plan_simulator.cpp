#include "simulate/plan_simulator.h"

#include "base/error.h"
#include "kernels/movement.h"
#include "operators/npu/calculation.h"
#include "simulate/module_simulator.h"
#include "simulate/plan_memory.h"

namespace npuscope {
namespace {

Area bytes_of(std::size_t buffer, const ethosu::ByteRange& range) {
  return {buffer, range.address, DataType::u8, {range.length}, {1}};
}

// For each task, the buffers that nothing needs after it.
std::vector<std::vector<std::size_t>> finished_buffers(const Plan& plan, const Graph& graph) {
  std::vector<bool> is_needed(plan.buffers.size());
  for (const TensorRef& result : graph.results()) {
    if (const auto area = plan.areas.find(result->id); area != plan.areas.end()) {
      is_needed[area->second.buffer] = true;
    }
  }
  std::vector<std::vector<std::size_t>> finished(plan.tasks.size());
  for (std::size_t task = finished.size(); task-- > 0;) {
    const auto need = [&](std::size_t buffer) {
      if (!is_needed[buffer] && !plan.buffers[buffer].owner->is_variable) {
        finished[task].push_back(buffer);
      }
      is_needed[buffer] = true;
    };
    for (const std::optional<Area>& input : plan.tasks[task].inputs) {
      if (input) {
        need(input->buffer);
      }
    }
    std::ranges::for_each(plan.tasks[task].outputs, need, &Area::buffer);
  }
  return finished;
}

class PlanSimulator final : public Simulator {
 public:
  PlanSimulator(const Step& step, UnknownOperators unknown, ResultCache* cache)
      : step_(step),
        plan_(*step.plan),
        buffers_(plan_),
        host_(step.module, unknown, cache),
        cache_(cache),
        finished_(finished_buffers(plan_, step.module.main())) {
    for (std::size_t index = 0; index < plan_.tasks.size(); ++index) {
      last_tasks_[plan_.tasks[index].operation->id] = index;
    }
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
      if (keep == Keep::everything && last_tasks_.at(task.operation->id) == index) {
        for (const TensorRef& output : task.operation->outputs) {
          inference.tensors[output->id] = at(task.operation->label(), [&] { return result_of(*output); });
        }
      }
      for (const std::size_t buffer : finished_[index]) {
        buffers_.release(buffer);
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

  // Its first rows may be gone by the time that the last are made, so the commands' results are also kept aside.
  void keep_aside(const Task& task, const Array& result) {
    const Area& area = task.outputs.front();
    Bytes& bytes = results_[task.operation->output()->id];
    bytes.resize(plan_.buffers[area.buffer].owner->type.bytes());
    kernels::scatter(result, bytes.data(), area.offset, area.strides);
  }

  ArrayRef result_of(const Tensor& tensor) {
    const auto kept = results_.extract(tensor.id);
    if (kept.empty()) {
      return read(tensor);
    }
    const Area& area = plan_.areas.at(tensor.id);
    return share(kernels::gather(kept.mapped().data(), area.offset, area.strides, area.element, area.shape));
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
      if (task.kind == Task::Kind::load_weights) {
        const Bytes& all = joined(*task.weights);
        const ethosu::ByteRange piece = task.piece.value_or(ethosu::ByteRange{0, std::ssize(all)});
        buffers_.write(
            bytes_of(*task.staging, piece),
            {DataType::u8, {piece.length}, {all.begin() + piece.address, all.begin() + piece.address + piece.length}});
        return;
      }
      const ArrayRef result = compute(task);
      buffers_.write(task.outputs.front(), *result);
      if (record) {
        keep_aside(task, *result);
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

  // Each stripe, and each piece of a load, needs the same bytes.
  const Bytes& joined(const ethosu::EncodedWeights& weights) {
    const auto [entry, is_new] = joined_.try_emplace(&weights);
    if (is_new) {
      entry->second = weights.joined();
    }
    return entry->second;
  }

  const ethosu::Calculator& calculator_of(const Task& task, const std::vector<ArrayRef>& operands,
                                          const TensorType& output) {
    // The stripes of an operation share one.
    const std::tuple key(task.operation.get(), task.weights.get(), output.shape[3]);
    if (const auto known = calculators_.find(key); known != calculators_.end()) {
      return known->second;
    }
    ethosu::DecodedWeights decoded;
    if (task.weights) {
      const auto& [weights, scales] = *task.weights;
      decoded = ethosu::decode_weights(*plan_.accelerator, ethosu::weight_layout(kernel_of(plan_, task)),
                                       {weights[0], weights[1]}, {scales[0], scales[1]});
    }
    const npu::Kernel& kernel = *task.operation->op.as<npu::Kernel>();
    return calculators_.emplace(key, npu::calculator_for(kernel, operands, output, std::move(decoded))).first->second;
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
    require<ExecutionFault>(
        !task.staging ||
            buffers_.read(bytes_of(*task.staging, {0, task.weights->bytes()}))->bytes == joined(*task.weights),
        "its buffer holds other weights");
    const TensorType type{output.element, output.shape};
    const auto calculate = [&] {
      return std::vector{
          share(npu::calculate(*kernel, calculator_of(task, operands, type), operands, type, table, task.pad_top))};
    };
    if (cache_ == nullptr) {
      return calculate().front();
    }
    ResultCache::Key key{task.operation.get(), task.weights.get(), output.shape};
    key.part.insert(key.part.end(), {output.offset, task.pad_top.value_or(-1)});
    std::vector<ArrayRef> all = operands;
    all.push_back(share(Array{DataType::u8, {std::ssize(table)}, {table.begin(), table.end()}}));
    return cache_->results(key, all, calculate).front();
  }

  Step step_;
  const Plan& plan_;
  PlanMemory buffers_;
  ModuleSimulator host_;
  ResultCache* cache_;
  std::vector<std::vector<std::size_t>> finished_;
  Values unplanned_;
  std::map<int, std::size_t> last_tasks_;  // by operation
  std::map<int, Bytes> results_;           // by tensor, laid out as its buffer would be
  std::map<std::tuple<const Operation*, const ethosu::EncodedWeights*, std::int64_t>, ethosu::Calculator> calculators_;
  std::map<const ethosu::EncodedWeights*, Bytes> joined_;
  std::map<int, Bytes> tables_;  // by first slot
};

}  // namespace

std::unique_ptr<Simulator> make_plan_simulator(const Step& step, UnknownOperators unknown, ResultCache* cache) {
  return std::make_unique<PlanSimulator>(step, unknown, cache);
}

}  // namespace npuscope
