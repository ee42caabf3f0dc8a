#include "analysis/listing.h"

#include <fmt/format.h>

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
    text += fmt::format(", weights {} bytes", task.weights->weights[0].size() + task.weights->weights[1].size());
  }
  return text;
}

std::string plan_text(const Plan& plan) {
  std::string text = fmt::format("\n# plan for {}\n", plan.accelerator->name);
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    const Buffer& buffer = plan.buffers[i];
    text += fmt::format("# buffer {}: %{}, {} bytes{}", i, buffer.owner->id, buffer.size,
                        buffer.is_constant() ? ", constant" : "");
    text += buffer.address
                ? fmt::format(" at {}, tasks {} to {}\n", *buffer.address, buffer.first_task, buffer.last_task)
                : "\n";
  }
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    text += fmt::format("# task {}: {}\n", i, task_text(plan.tasks[i]));
  }
  return text;
}

}  // namespace

std::string listing_of(const Plan& plan) { return plan_text(plan); }

std::string listing_of(const Step& step) {
  if (step.program) {
    return text::print(step.program->module);
  }
  return text::print(step.module) + (step.plan ? plan_text(*step.plan) : "");
}

}  // namespace npuscope
