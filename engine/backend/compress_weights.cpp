#include "backend/backend.h"
#include "base/error.h"
#include "base/text.h"
#include "operators/npu/kernel.h"

namespace npuscope::backend {
namespace {

Step run(const Step& step, const PassContext& context, Record& record) {
  Plan plan = *step.plan;
  std::int64_t compressed_bytes = 0;
  const Task* previous = nullptr;
  for (Task& task : plan.tasks) {
    context.progress.stop_if_asked();
    const Operation& operation = *task.operation;
    const auto* kernel = operation.op.as<npu::Kernel>();
    if (task.kind != Task::Kind::kernel || !kernel || !ethosu::has_weights(kernel->function)) {
      continue;
    }
    const ethosu::WeightLayout layout = ethosu::weight_layout(kernel_of(plan, task));
    if (previous != nullptr && previous->operation == task.operation &&
        ethosu::weight_layout(kernel_of(plan, *previous)) == layout) {
      task.weights = previous->weights;
      continue;
    }
    task.weights = std::make_shared<const ethosu::EncodedWeights>(at(operation.label(), [&] {
      return ethosu::encode_weights(context.accelerator, layout, kernel->weights(operation),
                                    kernel->scale_records(operation));
    }));
    compressed_bytes += std::ssize(task.weights->weights[0]) + std::ssize(task.weights->weights[1]);
    previous = &task;
  }
  record.outcome = previous ? size_text(compressed_bytes) : "no weights";
  return {step.module, std::make_shared<const Plan>(std::move(plan))};
}

}  // namespace

Pass compress_weights() {
  return {.name = "compress-weights",
          .summary = "Orders each kernel's weights as its blocks read them, and compresses them",
          .run = run,
          .is_required = true};
}

}  // namespace npuscope::backend
