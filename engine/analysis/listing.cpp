#include "analysis/listing.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "formats/text/graph_text.h"

namespace npuscope {
namespace {

std::string area_text(const Area& area) {
  return fmt::format("buffer {}{} {}", area.buffer, area.offset == 0 ? "" : fmt::format("+{}", area.offset),
                     shape_text(area.shape));
}

std::string task_text(const Task& task) {
  if (task.kind == Task::Kind::load_table) {
    return fmt::format("load the table of %{} into slot {}", task.operation->output()->id, task.table_slot);
  }
  if (task.kind == Task::Kind::load_weights) {
    return fmt::format("load {} bytes of the weights of %{} into buffer {}{}",
                       task.piece ? task.piece->length : task.weights->bytes(), task.operation->output()->id,
                       *task.staging, task.runs_ahead ? ", beside the kernel before" : "");
  }
  std::string text = (task.kind == Task::Kind::cpu ? "CPU " : "") + printable(task.operation->op.title());
  for (const std::optional<Area>& input : task.inputs) {
    text += input ? ", reads " + area_text(*input) : "";
  }
  for (const Area& output : task.outputs) {
    text += ", writes " + area_text(output);
  }
  if (task.blocks) {
    const kernels::Extent& block = task.blocks->block;
    text += fmt::format(", block {}×{}×{}{}", block.height, block.width, block.depth,
                        task.blocks->part_kernel ? " part-kernel" : "");
  }
  if (task.weights) {
    text += fmt::format(", weights {} bytes", task.weights->weight_bytes());
    text += task.staging ? fmt::format(" in buffer {}", *task.staging) : "";
  }
  return text;
}

}  // namespace

std::string listing_of(const Plan& plan) {
  std::string text = fmt::format("\n# plan for {}\n", plan.accelerator->name);
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    const Buffer& buffer = plan.buffers[i];
    text += fmt::format("# buffer {}: %{}, {} bytes{}", i, buffer.owner->id, buffer.size,
                        buffer.is_constant() ? ", constant" : "");
    for (const auto& [is_so, word] :
         {std::pair(buffer.holds_weights, ", weights"), std::pair(buffer.in_bricks, ", NHCWB16"),
          std::pair(buffer.is_ring, ", rolling"), std::pair(buffer.is_fast, ", dedicated SRAM")}) {
      text += is_so ? word : "";
    }
    if (buffer.lead) {
      text += fmt::format(", may lie over buffer {} from {} bytes below it", buffer.lead->input, buffer.lead->bytes);
    }
    text += buffer.address
                ? fmt::format(" at {}, tasks {} to {}\n", *buffer.address, buffer.first_task, buffer.last_task)
                : "\n";
  }
  std::set<int> explained;
  for (const Task& task : plan.tasks) {
    const Operation& operation = *task.operation;
    const auto decisions = plan.decisions.find(operation.id);
    if (decisions != plan.decisions.end() && !operation.outputs.empty() && explained.insert(operation.id).second) {
      for (const std::string& decision : decisions->second) {
        text += fmt::format("# %{} ({}) {}\n", operation.output()->id, printable(operation.op.title()), decision);
      }
    }
  }
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    text += fmt::format("# task {}: {}\n", i, task_text(plan.tasks[i]));
  }
  return text;
}

std::string listing_of(const Step& step) {
  if (step.program) {
    return text::print(step.program->module);
  }
  return text::print(step.module) + (step.plan ? listing_of(*step.plan) : "");
}

}  // namespace npuscope
