#include "analysis/verify.h"

#include "analysis/first_change.h"
#include "base/error.h"
#include "operators/tfl/no_result.h"
#include "operators/tfl/opaque.h"
#include "simulate/result_cache.h"
#include "simulate/simulator.h"

namespace npuscope {
namespace {

constexpr std::int64_t most_cached_bytes = std::int64_t{256} << 20;

bool is_unchanged(const Graph& a, const Graph& b) {
  const auto ends = [](const State& state) { return std::pair(state.before, state.after); };
  return a.operations == b.operations && a.inputs == b.inputs && a.outputs == b.outputs &&
         std::ranges::equal(a.states, b.states, {}, ends, ends);
}

class Verifier {
 public:
  Verifier(std::span<const Stage> stages, const Frames& frames, const Progress& progress, std::int64_t most_rounds)
      : stages_(stages), frames_(frames), progress_(progress), most_rounds_(most_rounds) {}

  Verification verify() && {
    result_.exact = is_exact(stages_);
    previous_ = run(stages_.front().step);
    std::set<std::string> stood_in;
    for (const Inference& inference : previous_) {
      stood_in.insert(inference.stood_in.begin(), inference.stood_in.end());
    }
    result_.not_checked.assign(stood_in.begin(), stood_in.end());
    for (std::size_t index = 1; index < stages_.size() && !result_.breach; ++index) {
      const Stage& stage = stages_[index];
      progress_.report("Verifying " + stage.pass, index, stages_.size());
      verdict_ = {stage.pass};
      may_depart_ = false;
      undefined_ = nullptr;
      try {
        verify_stage(stage, stages_[index - 1].step);
      } catch (const InputError& error) {
        if (undefined_ && dynamic_cast<const ExecutionFault*>(&error) != nullptr) {
          throw InputError(
              fmt::format("{} has no result for these inputs, so the passes from {} on cannot be checked: {}",
                          undefined_->label(), stage.pass, error.cause()),
              "Give inputs that the model is meant for, with --input.");
        }
        result_.breach = {.pass = stage.pass, .message = fmt::format("pass {}: {}", stage.pass, error.what())};
      }
      if (!result_.breach) {
        result_.passes.push_back(verdict_);
      }
    }
    return std::move(result_);
  }

 private:
  std::vector<Inference> run(const Step& step) {
    const std::unique_ptr<Simulator> simulator = make_simulator(step, UnknownOperators::stand_in, &cache_);
    std::vector<Inference> inferences;
    for (const std::vector<ArrayRef>& inputs : frames_) {
      inferences.push_back(simulator->run(inputs, Keep::everything, {progress_.stop}));
    }
    cache_.forget_unused();
    return inferences;
  }

  void report(const OperationRef& operation, const TensorRef& tensor, const Difference& difference,
              std::string_view how) {
    const Operations& sources = stages_.front().step.module.main().operations;
    const auto source = operation && !operation->origins.empty()
                            ? std::ranges::find(sources, operation->origins.front(), &Operation::id)
                            : sources.end();
    Breach breach{verdict_.pass, source == sources.end() ? nullptr : *source, operation, tensor, difference};
    const OperationRef& named = breach.source ? breach.source : operation;
    breach.message = fmt::format("pass {}: {}{}: in {}, {}.", verdict_.pass, named ? named->label() + ": " : "", how,
                                 tensor->label(), difference.text());
    result_.breach = std::move(breach);
  }

  [[nodiscard]] OperationRef stand_in_feeding(const Rewrite& rewrite, const Step& earlier) const {
    for (const OperationRef& operation : earlier.module.main().operations) {
      const auto reads_it = [&](const OperationRef& removed) {
        return std::ranges::find_first_of(removed->inputs, operation->outputs) != removed->inputs.end();
      };
      const auto stood_in = [&](const Inference& inference) { return inference.stood_in.contains(operation->label()); };
      if (std::ranges::any_of(rewrite.removed, reads_it) && std::ranges::any_of(previous_, stood_in)) {
        return operation;
      }
    }
    return nullptr;
  }

  void verify_stage(const Stage& stage, const Step& earlier) {
    for (const Rewrite& rewrite : stage.record.rewrites) {
      try {
        verify_rewrite(rewrite);
      } catch (const tfl::NoResult&) {
        // A rewrite may repeat the work of what feeds it, and so fail where that did.
        undefined_ = undefined_ ? undefined_ : stand_in_feeding(rewrite, earlier);
        throw;
      }
      if (result_.breach) {
        return;
      }
    }
    if (!stage.step.program && stage.step.plan == earlier.plan &&
        std::ranges::equal(stage.step.module.graphs, earlier.module.graphs, is_unchanged)) {
      return;
    }
    std::vector<Inference> current = run(stage.step);
    // After an allowed difference, everything downstream may differ too.
    for (std::size_t frame = 0; frame < current.size() && !may_depart_ && !result_.breach; ++frame) {
      compare_kernels(stage.step, previous_[frame], current[frame]);
      compare_tensors(stage.step, previous_[frame], current[frame]);
    }
    previous_ = std::move(current);
  }

  void verify_rewrite(const Rewrite& rewrite) {
    progress_.stop_if_asked();
    ++verdict_.rewrites;
    verdict_.inexact += rewrite.promise.is_exact() ? 0 : 1;
    for (Inference& inference : previous_) {
      const RewriteCheck check = check_rewrite(rewrite, inference.tensors, &cache_, most_rounds_);
      may_depart_ |= check.had_no_result || !rewrite.promise.is_exact();
      if (check.had_no_result) {
        add_not_checked(rewrite.removed);
        undefined_ = rewrite.removed.back();
      }
      if (check.difference) {
        const std::string promise =
            rewrite.promise.is_exact() ? "to be exact" : fmt::format("to stay within {}", rewrite.promise.steps);
        report(rewrite.removed.back(), check.tensor, *check.difference,
               fmt::format("the rewrite promised {}, and does not hold{}{}", promise,
                           check.inputs.empty() ? "" : " for ", check.inputs));
        return;
      }
      verdict_.exhaustive += check.is_exhaustive && &inference == &previous_.front() ? 1 : 0;
    }
  }

  void add_not_checked(const Operations& operations) {
    for (const OperationRef& operation : operations) {
      if (std::ranges::count(result_.not_checked, operation->label()) == 0) {
        result_.not_checked.push_back(operation->label());
      }
    }
  }

  // What each command of the stream wrote, against what its task wrote in the plan.
  void compare_kernels(const Step& step, const Inference& planned, const Inference& executed) {
    if (!step.program) {
      return;
    }
    require(planned.kernels.size() == executed.kernels.size(), "the stream runs {} kernels, and the plan has {}",
            executed.kernels.size(), planned.kernels.size());
    std::size_t index = 0;
    for (const Task& task : step.plan->tasks) {
      if (task.kind != Task::Kind::kernel) {
        continue;
      }
      const KernelOutput& output = executed.kernels[index];
      if (const auto difference = first_difference(*planned.kernels[index++].value, *output.value)) {
        report(task.operation, task.operation->output(), *difference,
               fmt::format("the command at offset {:#x} departs from the plan", output.offset));
        return;
      }
    }
  }

  void compare_tensors(const Step& step, const Inference& before, const Inference& after) {
    if (const std::optional<NumberChange> change =
            result_.breach ? std::nullopt : change_between(step, before, after)) {
      report(change->operation, change->tensor, change->difference, "the step departs from the one before it");
    }
  }

  std::span<const Stage> stages_;
  const Frames& frames_;
  const Progress& progress_;
  std::int64_t most_rounds_;
  ResultCache cache_{most_cached_bytes};
  std::vector<Inference> previous_;
  PassVerdict verdict_;
  bool may_depart_ = false;  // this stage, from the one before it
  OperationRef undefined_;   // which this stage rewrote or read through, though it had no result
  Verification result_;
};

}  // namespace

Verification verify(std::span<const Stage> stages, const Frames& frames, const Progress& progress,
                    std::int64_t most_rounds) {
  return Verifier(stages, frames, progress, most_rounds).verify();
}

Frames seeded_frames(const Graph& graph, std::uint64_t seed) {
  Frames frames{random_inputs(graph, seed)};
  // Resource variables, and the states of other graphs, are reached through operators with effects.
  const auto may_remember = [](const OperationRef& operation) {
    return operation->op.traits().has_effects && !operation->op.as<tfl::Opaque>();
  };
  if (!graph.states.empty() || std::ranges::any_of(graph.operations, may_remember)) {
    frames.push_back(random_inputs(graph, seed + 1));
  }
  return frames;
}

}  // namespace npuscope
