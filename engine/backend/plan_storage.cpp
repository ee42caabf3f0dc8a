#include <map>
#include <ranges>
#include <set>

#include "backend/areas.h"
#include "backend/insert_copies.h"
#include "backend/io_regions.h"
#include "base/error.h"
#include "base/text.h"
#include "graph/valueless.h"
#include "operators/npu/kernel.h"
#include "operators/view/views.h"
#include "passes/ethosu/constraints.h"
#include "passes/pass.h"

namespace npuscope::backend {
namespace {

class StoragePlanner {
 public:
  StoragePlanner(const Graph& graph, const ethosu::Accelerator& accelerator)
      : graph_(graph), plan_{.accelerator = &accelerator} {}

  Plan plan() && {
    find_unplanned();
    for (const TensorRef& input : graph_.inputs) {
      area_of(input);
    }
    for (const State& state : graph_.states) {
      if (const std::optional<Area> area = area_of(state.before)) {
        plan_.areas[state.after->id] = *area;
      }
    }
    // Last to first, so that a concatenation inside another already has its place.
    for (const OperationRef& operation : graph_.operations | std::views::reverse) {
      if (const auto* concat = operation->op.as<view::Concat>()) {
        place_parts(*operation, resolve_axis(concat->axis, operation->output()->rank()));
      } else if (operation->op.as<view::Reshape>() != nullptr && plan_.areas.contains(operation->output()->id)) {
        place_source(*operation);
      }
    }
    for (const OperationRef& operation : graph_.operations) {
      if (operation->op.family() != "view") {
        add_task(operation);
      } else if (!operation->op.as<view::Concat>()) {
        plan_.areas[operation->output()->id] = view_of(*area_of(operation->input()), *operation).value();
      }
    }
    return std::move(plan_);
  }

 private:
  // TFLite Micro finds room for these itself: a variable in memory that nothing else can take.
  void find_unplanned() {
    for (const TensorRef& tensor : graph_.tensors()) {
      if (tensor->is_variable || tensor->type.bytes() == 0) {
        unplanned_.insert(tensor->id);
      }
    }
    for (const OperationRef& operation : graph_.operations) {
      for (const TensorRef& input : operation->inputs) {
        if (input && !operation->stays_on_cpu) {
          unplanned_.erase(input->id);
        }
      }
      for (const TensorRef& output : operation->outputs) {
        if (output->is_variable && !operation->stays_on_cpu) {
          unplanned_.erase(output->id);
        }
      }
    }
    for (const State& state : graph_.states) {
      if (!unplanned_.contains(state.before->id) || !unplanned_.contains(state.after->id)) {
        unplanned_.erase(state.before->id);
        unplanned_.erase(state.after->id);
      }
    }
  }

  std::optional<Area> area_of(const TensorRef& tensor) {
    if (unplanned_.contains(tensor->id)) {
      return std::nullopt;
    }
    if (!plan_.areas.contains(tensor->id)) {
      plan_.areas[tensor->id] = dense_area(plan_.buffers.size(), tensor->type);
      plan_.buffers.push_back({tensor, tensor->type.bytes()});
    }
    return plan_.areas[tensor->id];
  }

  void place_parts(const Operation& concat, std::size_t axis) {
    Area part = *area_of(concat.output());
    for (const TensorRef& input : concat.inputs) {
      part.shape = input->shape();
      plan_.areas[input->id] = part;
      part.offset += part.shape[axis] * part.strides[axis];
    }
  }

  // A reshape is a part of a concatenation only if it adds or drops leading axes of one.
  void place_source(const Operation& reshape) {
    Area area = plan_.areas.at(reshape.output()->id);
    area.shape = reshape.input()->shape();
    std::ranges::reverse(area.strides);
    area.strides.resize(area.shape.size(), size_of(area.element));
    std::ranges::reverse(area.strides);
    plan_.areas[reshape.input()->id] = area;
  }

  void add_task(const OperationRef& operation) {
    Task task{.kind = operation->stays_on_cpu ? Task::Kind::cpu : Task::Kind::kernel, .operation = operation};
    const auto* kernel = operation->op.as<npu::Kernel>();
    const std::size_t maps = kernel && ethosu::has_weights(kernel->function) ? 1 : operation->inputs.size();
    for (const TensorRef& input : operation->inputs | std::views::take(maps)) {
      const bool needs_area = input && (!input->constant || task.kind == Task::Kind::kernel);
      task.inputs.push_back(needs_area ? area_of(input) : std::nullopt);
    }
    for (const TensorRef& output : operation->outputs) {
      if (const std::optional<Area> area = area_of(output)) {
        task.outputs.push_back(*area);
      }
    }
    plan_.tasks.push_back(std::move(task));
  }

  const Graph& graph_;
  Plan plan_;
  std::set<int> unplanned_;
};

// Passes after placement, a plugin's among them, must leave only what the NPU can run.
void require_legal(const Operation& operation) {
  if (operation.stays_on_cpu) {
    return;
  }
  require(operation.op.family() != "tfl" && operation.op.as<view::Pad>() == nullptr,
          "it was placed on the NPU, but no pass lowered it");
  if (const std::optional<Refusal> broken = passes::broken_constraint(operation)) {
    fail("the NPU cannot run it: {}", broken->reason);
  }
}

// A state's new value takes the place of its old one, and so of every view of that.
void require_states_read_in_time(const Graph& graph) {
  std::map<int, std::size_t> old_values;  // by tensor id, the state
  std::map<int, std::size_t> new_values;
  for (std::size_t state = 0; state < graph.states.size(); ++state) {
    old_values[graph.states[state].before->id] = new_values[graph.states[state].after->id] = state;
  }
  std::set<std::size_t> overwritten;
  const auto require_intact = [&](const Tensors& tensors) {
    for (const TensorRef& tensor : tensors) {
      const auto old = tensor ? old_values.find(tensor->id) : old_values.end();
      if (old != old_values.end() && overwritten.contains(old->second) && !new_values.contains(tensor->id)) {
        throw Unsupported(fmt::format("the old value of the variable {} is read after its new one is written",
                                      graph.states[old->second].before->label()),
                          "Compute the new value after everything that reads the old one.");
      }
    }
  };
  for (const OperationRef& operation : graph.operations) {
    if (operation->op.family() != "view") {
      require_intact(operation->inputs);
    } else if (const auto old = old_values.find(operation->input()->id); old != old_values.end()) {
      old_values[operation->output()->id] = old->second;
    }
    for (const TensorRef& output : operation->outputs) {
      if (const auto written = new_values.find(output->id); written != new_values.end()) {
        overwritten.insert(written->second);
      }
    }
  }
  require_intact(graph.outputs);
}

Step run(const Step& step, const PassContext& context, Record& record) {
  for (const OperationRef& operation : step.module.main().operations) {
    at(operation->label(), [&] { require_legal(*operation); });
  }
  if (context.options.separate_io_regions) {
    require_no_npu_state(step.module.main());
    record.warnings.emplace_back(
        "with --separate-io-regions, the runtime must place the inputs, the outputs and the CPU's tensors. The SRAM "
        "reported leaves them out, and TFLite Micro's planner would put them over the scratch");
  }
  Module module = insert_copies(step.module, context.options.separate_io_regions, record);
  require_states_read_in_time(module.main());
  module.arena_offsets.clear();
  for (const TensorRef& tensor : valueless_tensors(module.main(), module)) {
    require<Unsupported>(
        !step.module.arena_offsets.contains(tensor->id),
        "nothing writes {}: it has a value only by the model's own memory plan, which a new one replaces",
        tensor->label());
  }
  auto plan = std::make_shared<const Plan>(StoragePlanner(module.main(), context.accelerator).plan());
  record.outcome = count_of(std::ranges::count(plan->buffers, false, &Buffer::is_constant), "buffer");
  return {std::move(module), std::move(plan)};
}

}  // namespace

Pass plan_storage() {
  return {.name = "plan-storage",
          .summary = "Gives each tensor a buffer, and makes each view an alias or a copy",
          .run = run,
          .is_required = true};
}

}  // namespace npuscope::backend
