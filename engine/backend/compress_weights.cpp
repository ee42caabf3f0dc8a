#include "backend/compress_weights.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "ethosu/large_weights.h"
#include "operators/npu/kernel.h"
#include "passes/pass.h"

namespace npuscope::backend {
namespace {

ethosu::EncodedWeights encoded_weights_of(const Task& task, const ethosu::Accelerator& accelerator,
                                          const ethosu::WeightLayout& layout) {
  if (layout.function == ethosu::Function::depthwise) {
    const ethosu::DecodedWeights plain = plain_weights_of(task);
    return ethosu::encode_weights(accelerator, layout, plain.weights, plain.scale_records);
  }
  // A convolution's filters lie one after another, and are read where they are.
  const npu::Kernel& kernel = *task.operation->op.as<npu::Kernel>();
  const Array& filters = *task.operation->input(1)->constant;
  const std::int64_t each = std::ssize(filters.bytes) / filters.shape[0];
  const ByteView bytes = ByteView(filters.bytes).subspan(task.first_channel * each, layout.output_depth * each);
  const std::vector<ethosu::ScaleRecord> records = kernel.scale_records(*task.operation);
  return ethosu::encode_stored_weights(accelerator, layout, {bytes, is_signed(filters.type), kernel.weight_zero},
                                       std::span(records).subspan(task.first_channel, layout.output_depth));
}

Step run(const Step& step, const PassContext& context, Record& record) {
  Plan plan = *step.plan;
  WeightEncoder().encode(plan, context.progress);
  std::set<const ethosu::EncodedWeights*> counted;
  std::int64_t bytes = 0;
  for (const Task& task : plan.tasks) {
    bytes += task.weights && counted.insert(task.weights.get()).second ? task.weights->weight_bytes() : 0;
  }
  record.outcome = counted.empty() ? "no weights" : size_text(bytes);
  return {step.module, std::make_shared<const Plan>(std::move(plan))};
}

}  // namespace

void WeightEncoder::encode(Plan& plan, const Progress& progress) {
  std::map<std::size_t, Task*> loads;
  for (Task& task : plan.tasks) {
    progress.stop_if_asked();
    const auto* kernel = task.operation->op.as<npu::Kernel>();
    if (task.kind == Task::Kind::load_weights) {
      loads[*task.staging] = &task;
    }
    if (task.kind != Task::Kind::kernel || task.weights || kernel == nullptr ||
        !ethosu::has_weights(kernel->function)) {
      continue;
    }
    const ethosu::WeightLayout layout = ethosu::weight_layout(kernel_of(plan, task));
    std::vector<Known>& known = known_[{task.operation->id, task.first_channel}];
    if (std::ranges::find(known, layout, &Known::layout) == known.end()) {
      const auto encode = [&] { return encoded_weights_of(task, *plan.accelerator, layout); };
      known.push_back({layout, std::make_shared<const ethosu::EncodedWeights>(at(task.operation->label(), encode))});
    }
    task.weights = std::ranges::find(known, layout, &Known::layout)->weights;
    if (task.staging) {
      loads.at(*task.staging)->weights = task.weights;
      plan.buffers[*task.staging].size = task.weights->bytes();
    }
  }
}

Pass compress_weights() {
  return {.name = "compress-weights",
          .summary = "Orders each kernel's weights as its blocks read them, and compresses them",
          .run = run,
          .is_required = true};
}

}  // namespace npuscope::backend
