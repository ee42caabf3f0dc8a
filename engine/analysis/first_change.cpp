#include "analysis/first_change.h"

#include "analysis/step_values.h"

namespace npuscope {
namespace {

Inference inference_at(const Step& step, const Frames& frames, const Progress& progress) {
  return last_inference(*make_simulator(step, UnknownOperators::stand_in), frames, Keep::everything, {progress.stop});
}

}  // namespace

std::optional<NumberChange> change_between(const Step& step, const Inference& before, const Inference& after) {
  // A compiled file numbers its tensors afresh.
  for (const OperationRef& operation : step.program ? Operations() : step.module.main().operations) {
    for (const TensorRef& output : operation->outputs) {
      if (before.tensors.contains(output->id) && after.tensors.contains(output->id)) {
        if (const auto difference = first_difference(*before.tensors.at(output->id), *after.tensors.at(output->id))) {
          return NumberChange{0, operation, output, *difference};
        }
      }
    }
  }
  for (std::size_t i = 0; i < before.outputs.size(); ++i) {
    if (const auto difference = first_difference(*before.outputs[i], *after.outputs.at(i))) {
      return NumberChange{0, nullptr, step.module.main().outputs.at(i), *difference};
    }
  }
  return std::nullopt;
}

std::optional<NumberChange> first_number_change(std::span<const Stage> stages, std::size_t from,
                                                const std::vector<std::vector<ArrayRef>>& frames,
                                                const Progress& progress) {
  Inference before = inference_at(stages[from].step, frames, progress);
  for (std::size_t stage = from + 1; stage < stages.size(); ++stage) {
    progress.report(stages[stage].pass, stage, stages.size());
    const Step& step = stages[stage].step;
    if (!step.plan && step.module.main().operations == stages[stage - 1].step.module.main().operations) {
      continue;
    }
    Inference after = inference_at(step, frames, progress);
    if (std::optional<NumberChange> change = change_between(step, before, after)) {
      change->stage = stage;
      return change;
    }
    before = std::move(after);
  }
  return std::nullopt;
}

}  // namespace npuscope
